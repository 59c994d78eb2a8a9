"""What the commands share. Slow imports wait until they are needed, so that `--help` is quick."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from seatcast.engine.errors import InvalidInput
from seatcast.platform.problems import Refusal

if TYPE_CHECKING:
    from seatcast.platform.database import Storage
    from seatcast.platform.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where the SQLite file and compiled kernels go.", show_default="seatcast-data"),
]
RequestFile = Annotated[
    typer.FileBinaryRead, typer.Argument(metavar="FILE", help="The request, or - for stdin.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the full answer as JSON.")]


def fail(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        fail(str(error))
    except Refusal as error:
        fail(error.detail)
    except (FileNotFoundError, PermissionError) as error:
        fail(str(error))
    except Exception as error:
        from seatcast.platform.database import UNAVAILABLE

        if not isinstance(error, UNAVAILABLE):
            raise
        fail(f"The database failed: {getattr(error, 'orig', error)}")


def load_settings(**given: Any) -> Settings:
    from pydantic import ValidationError

    from seatcast.platform.settings import Settings

    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fail("; ".join(f"SEATCAST_{str(item['loc'][0]).upper()}: {item['msg']}" for item in error.errors()))


def open_storage(
    data_dir: Path | None = None, settings: Settings | None = None, must_exist: bool = False
) -> Storage:
    """The database, migrated."""
    from sqlalchemy.exc import ArgumentError, DatabaseError

    from seatcast.platform.database import UNAVAILABLE, NewerSchema, Storage

    try:
        storage = Storage(settings or load_settings(data_dir=data_dir))
        if must_exist and storage.is_sqlite and not Path(storage.url.database or "").exists():
            fail(f"There is no database at {storage.url.database}. Give --data-dir or SEATCAST_DATABASE_URL.")
        storage.migrate()
    except ArgumentError:
        fail("SEATCAST_DATABASE_URL is not a database URL. Use postgresql://user:password@host/database.")
    except (*UNAVAILABLE, DatabaseError, NewerSchema, OSError) as error:
        fail(f"The database cannot be opened: {getattr(error, 'orig', error)}")
    return storage


def use_kernel_cache() -> None:
    """For commands that compute with no server, and so have no data folder."""
    from platformdirs import user_cache_path

    from seatcast.platform.kernel_cache import cache_kernels_in

    cache_kernels_in(user_cache_path("seatcast") / "kernels")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Drawn on standard error, and only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(name), justify="right" if at else "left", overflow="fold")
        for at, name in enumerate(header)
    ]
    table = Table(*columns, title=title and Text(title), box=box.SIMPLE_HEAD)
    for row in rows:
        # Text, so that a name in square brackets is not read as markup.
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
