"""The `seatcast` command."""

import json
from typing import Annotated

import typer

from seatcast import __version__
from seatcast.platform import features
from seatcast.platform.terminal import DataDir, load_settings, open_storage, reporting_errors

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def main(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Election forecasts: polls in, seat odds out."""
    if version:
        typer.echo(__version__)
        raise typer.Exit


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Whether this process also runs jobs.")] = True,
) -> None:
    """Migrate the database, and run the API with a worker."""
    from seatcast.server import serve

    settings = load_settings(host=host, port=port, data_dir=data_dir)
    with reporting_errors():
        serve(settings, open_storage(settings=settings), with_worker=worker)


@app.command()
def worker(data_dir: DataDir = None) -> None:
    """Run jobs from the service's database."""
    from seatcast.server import work

    settings = load_settings(data_dir=data_dir)
    work(settings, open_storage(settings=settings))


@app.command()
def openapi() -> None:
    """Print the API's OpenAPI description."""
    from seatcast.app import describe_app

    typer.echo(json.dumps(describe_app().openapi(), indent=1))


for module in features.modules("commands"):
    app.add_typer(module.commands)
