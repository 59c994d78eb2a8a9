from typing import Annotated, Literal

import typer

from seatcast.platform.terminal import DataDir, open_storage, print_table, reporting_errors

commands = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
commands.add_typer(keys, name="keys")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use the key.")] = "unnamed",
    scope: Annotated[
        Literal["read", "write", "admin"], typer.Option(help="Each includes the one before.")
    ] = "read",
    data_dir: DataDir = None,
) -> None:
    """Print a new key. It is shown only this once."""
    from seatcast.platform.keys import store

    with reporting_errors(), open_storage(data_dir).transaction() as db:
        row, secret = store.create(db, name, scope)
    typer.echo(f"Made the {scope} key {row.id}.", err=True)
    typer.echo(secret)


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Show every key, without its secret."""
    from sqlalchemy import select

    from seatcast.platform.keys.rows import KeyRow

    with reporting_errors(), open_storage(data_dir).transaction() as db:
        rows = db.scalars(select(KeyRow).order_by(KeyRow.created_at)).all()
    print_table(
        ["Id", "Name", "Scope", "Made", "Revoked"],
        [
            [row.id, row.name, row.scope, row.created_at.date(), row.revoked_at and row.revoked_at.date()]
            for row in rows
        ],
    )


@keys.command()
def revoke(
    key: Annotated[str, typer.Argument(help="The key's id or name.")], data_dir: DataDir = None
) -> None:
    """Stop a key from working, within a second."""
    from seatcast.platform.keys import store

    with reporting_errors(), open_storage(data_dir).transaction() as db:
        rows = store.revoke(db, key)
    typer.echo(f"Revoked {', '.join(row.id for row in rows)}.")
