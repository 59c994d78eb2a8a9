from pathlib import Path
from typing import Annotated

import typer

from seatcast.platform.terminal import DataDir, open_storage, reporting_errors

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(dir_okay=False)], data_dir: DataDir = None) -> None:
    """Copy the whole database to one file, while the service runs."""
    from seatcast.platform.upkeep.backup import back_up

    with reporting_errors():
        _report("Backed up", back_up(open_storage(data_dir, must_exist=True), file))


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], data_dir: DataDir = None
) -> None:
    """Load a backup into an empty database, SQLite or Postgres."""
    from seatcast.platform.upkeep.backup import check_backup, restore

    with reporting_errors():
        # Before the database is made or migrated.
        check_backup(file)
        _report("Restored", restore(open_storage(data_dir), file))


def _report(verb: str, rows: dict[str, int]) -> None:
    typer.echo(
        f"{verb} {rows['elections']} elections, {rows['polls']} polls and {rows['forecasts']} forecasts."
    )
