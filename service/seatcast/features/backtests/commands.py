from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from seatcast.engine.errors import InvalidInput
from seatcast.platform.terminal import AsJson, fail, print_table, progress_bar, reporting_errors
from seatcast.wording import for_operator, worded

if TYPE_CHECKING:
    from seatcast.engine.research.backtest.results import Backtest, Comparison

commands = typer.Typer()
SCORES = ["Results", "MAE", "CRPS", "90% coverage", "Baseline MAE", "CRPS", "90% coverage"]
HISTORY_HELP = "A folder with a folder for each election, or a JSON request with its elections inline."


@commands.command()
def backtest(
    history: Annotated[Path, typer.Argument(exists=True, help=HISTORY_HELP)],
    horizons: Annotated[
        str | None, typer.Option(help="Days before the election.", show_default="1,30,90")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Move the settings towards this history.")] = False,
    general: Annotated[
        bool, typer.Option("--general", help="Choose and fit settings for any country, from nothing.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Write the calibration plot to this .svg or .png.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Replay past elections with the trend model beside a plain average of the polls."""
    from seatcast.engine.research.backtest import run
    from seatcast.features.backtests.folders import read_history
    from seatcast.features.backtests.request import BacktestRequest, take_snapshot
    from seatcast.platform.validation import parse_json, to_json, validate

    if plot and (plot.suffix not in (".svg", ".png") or not plot.parent.is_dir()):
        fail("--plot: Name a .svg or .png file in a folder that exists.")
    with reporting_errors(), progress_bar("Replaying") as progress:
        given: dict[str, Any] = (
            {"elections": read_history(history, _warn)}
            if history.is_dir()
            else validate(dict[str, Any], parse_json(history.read_bytes()))
        )
        if horizons is not None:
            given["horizons"] = horizons.split(",")
        if refit or general:
            given["refit"] = "general" if general else True
        snapshot = take_snapshot(validate(BacktestRequest, given), _refuse_stored)
        result = run.backtest(snapshot.history, snapshot, progress)
    if as_json:
        typer.echo(to_json(worded(result)))
    else:
        _print(result)
    if plot:
        from seatcast.features.backtests.plot import save_calibration

        save_calibration(result, plot)


def _refuse_stored(id: str) -> NoReturn:
    raise InvalidInput("election", "With no server there is no stored election. Give it inline.")


def _print(result: Backtest) -> None:
    if result.ways:
        ways = [[way.pooling, ", ".join(way.pulls) or "none", f"{way.mae:.3f}"] for way in result.ways]
        print_table(["Pooling", "Pulls", "MAE"], ways, "Ways of modelling")
    if len(result.countries) > 1:
        print_table(["Country", *SCORES], [[row.country, *_cells(row)] for row in result.countries])
    print_table(["Days before", *SCORES], [[row.horizon, *_cells(row)] for row in result.horizons])
    typer.echo(f"Against the baseline: CRPS {-result.crps_gain:+.1%}, MAE {-result.mae_gain:+.1%}.")
    if result.held_out:
        typer.echo(f"Each {result.held_out} was scored by settings fitted without it. Fitted to all:")
        typer.echo(json.dumps({"model": {"type": "trend", "settings": vars(result.settings)}}, indent=2))
    for warning in for_operator(result.warnings):
        _warn(warning)


def _warn(message: str) -> None:
    typer.echo(f"Warning: {message}", err=True)


def _cells(row: Comparison) -> list[str]:
    scores = [
        (f"{one.mae:.2f}", f"{one.crps:.2f}", f"{one.coverage:.1%}") for one in (row.trend, row.baseline)
    ]
    return [str(row.parties), *scores[0], *scores[1]]
