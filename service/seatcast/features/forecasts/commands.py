import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from seatcast.engine.errors import InvalidInput, unknown
from seatcast.platform.terminal import (
    AsJson,
    DataDir,
    RequestFile,
    open_storage,
    print_table,
    progress_bar,
    reporting_errors,
    use_kernel_cache,
)
from seatcast.wording.chances import as_percent

commands = typer.Typer()
TableFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE", help="A table, such as survey=survey.csv. Repeat as needed."),
]


@commands.command()
def forecast(file: RequestFile, table: TableFiles = None, as_json: AsJson = False) -> None:
    """Run a forecast request with no server. Its election and polls must be inline."""
    from seatcast.features.forecasts.compute import make_forecast
    from seatcast.features.forecasts.request import ForecastRequest, take_snapshot
    from seatcast.platform.validation import parse_json, to_json, validate

    with reporting_errors(), progress_bar("Forecasting") as progress:
        request: ForecastRequest = validate(ForecastRequest, parse_json(file.read()))
        if isinstance(request.election, str):
            raise InvalidInput("election", "With no server there is no stored election. Give it inline.")
        tables = dict(_read_table(given, request) for given in table or ())
        snapshot = take_snapshot(request, request.election, request.polls or (), tables)
        snapshot.check(tables)
        use_kernel_cache()
        text = to_json(make_forecast(snapshot, tables, progress, id="local")[0])
    if as_json:
        typer.echo(text)
    else:
        print_forecast(parse_json(text))


@commands.command()
def prune(
    older_than: Annotated[float, typer.Option(min=0, max=36500, metavar="DAYS")], data_dir: DataDir = None
) -> None:
    """Drop the stored draws of old forecasts. Their figures and charts, and each election's latest draws, stay."""
    from seatcast.features.forecasts.pruning import prune_draws

    pruned = prune_draws(open_storage(data_dir, must_exist=True), datetime.timedelta(days=older_than))
    typer.echo(f"Pruned the draws of {pruned} forecasts.")


def _read_table(given: str, request: Any) -> tuple[str, Any]:
    from seatcast.features.uploads.kinds import KINDS
    from seatcast.reading.source import open_source

    name, _, path = given.partition("=")
    kinds = {kind.path: kind for kind in KINDS if kind.path in request.table_names(request.election)}
    if name not in kinds or not path:
        raise unknown("--table", "NAME=FILE for this model:", given, [f"{name}=FILE" for name in kinds])
    options = kinds[name].options.model_validate({})
    try:
        return name, kinds[name].read(
            open_source(Path(path).read_bytes(), options), options, request.election
        )[0]
    except InvalidInput as error:
        raise InvalidInput(path, str(error)) from None


def print_forecast(document: dict[str, Any]) -> None:
    parties = sorted(document["parties"], key=lambda party: -party["seats"]["mean"])
    rows = [
        [party["name"], f"{party['percent']['mean']:.1f}", *_seats(party)]
        + [as_percent(party[name]) for name in ("p_any_seat", "p_largest", "p_majority")]
        for party in parties
    ]
    rows += [
        [bloc["id"], "", *_seats(bloc), "", "", as_percent(bloc["p_majority"])]
        for bloc in document["coalitions"]
    ]
    header = ["Party", "Vote %", "Seats", "90% range", "Any seat", "Largest", "Majority"]
    title = f"{document['name'] or 'Forecast'}: {document['model']['type']}, {document['draws']:,} draws"
    print_table(header, rows, title)
    for warning in document["warnings"]:
        typer.echo(f"Warning: {warning}", err=True)


def _seats(odds: dict[str, Any]) -> list[str]:
    seats = odds["seats"]
    return [f"{seats['mean']:.1f}", f"{seats['low']} to {seats['high']}"]
