import re
from pathlib import Path
from typing import Annotated

import typer

from seatcast.platform.terminal import DataDir, load_settings, reporting_errors

commands = typer.Typer()


@commands.command()
def language(
    tag: Annotated[str, typer.Argument(help="A BCP 47 tag, such as it or pt-PT.")],
    folder: Annotated[Path | None, typer.Option(show_default="the service's own")] = None,
    data_dir: DataDir = None,
) -> None:
    """Start a language's catalogue, or add the new sentences to one and check it."""
    from seatcast.engine.errors import InvalidInput
    from seatcast.features.languages.messages import write
    from seatcast.wording.catalogues import LANGUAGE_TAG, faults, read_catalogue

    with reporting_errors():
        if not re.fullmatch(LANGUAGE_TAG, tag):
            raise InvalidInput("tag", "Give a BCP 47 tag, such as it or pt-PT.")
        file = (folder or load_settings(data_dir=data_dir).languages) / f"{tag}.po"
        catalogue = write(file, read_catalogue(file) if file.exists() else None)
    done = sum(1 for message in catalogue if message.id and any(message.string or ()) and not message.fuzzy)
    typer.echo(f"{file}: {done} of {len(catalogue)} translated.")
    for message, reason in (found := list(faults(catalogue))):
        typer.echo(f"{message.id!r}: {reason}", err=True)
    raise typer.Exit(bool(found))
