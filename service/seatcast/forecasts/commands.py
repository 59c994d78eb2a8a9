from typing import Any

import typer

from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.wording import as_percent
from seatcast.terminal import (
    AsJson,
    RequestFile,
    print_table,
    progress_bar,
    reporting_errors,
    use_kernel_cache,
)

commands = typer.Typer()


@commands.command()
def forecast(file: RequestFile, as_json: AsJson = False) -> None:
    """Run a forecast request with no server. Its election and polls must be inline."""
    from seatcast.forecasts.compute import make_forecast
    from seatcast.forecasts.request import ForecastRequest, take_snapshot
    from seatcast.validation import parse_json, to_json, validate

    with reporting_errors(), progress_bar("Forecasting") as progress:
        request: ForecastRequest = validate(ForecastRequest, parse_json(file.read()))
        if isinstance(request.election, str):
            raise InvalidInput("election", "With no server there is no stored election. Give it inline.")
        snapshot = take_snapshot(request, request.election, request.polls or (), counting=False)
        snapshot.check({})
        use_kernel_cache()
        text = to_json(make_forecast(snapshot, {}, progress, id="local")[0])
    if as_json:
        typer.echo(text)
    else:
        print_forecast(parse_json(text))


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
