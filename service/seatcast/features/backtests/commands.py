from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from seatcast.engine.errors import InvalidInput
from seatcast.platform.terminal import (
    AsJson,
    fail,
    print_table,
    progress_bar,
    reporting_errors,
    use_kernel_cache,
)
from seatcast.wording import for_operator, worded

if TYPE_CHECKING:
    from seatcast.features.backtests.summary import Backtest, Comparison

commands = typer.Typer()
SCORES = ["Results", "MAE", "CRPS", "90% coverage", "Baseline MAE", "CRPS", "90% coverage"]
STAGE_HELP = "A name, or a JSON object as in a forecast."
SEAT_SCORES = ["Seat error", "Seat CRPS", "90% coverage", "Brier", "District MAE", "90% coverage"]
HISTORY_HELP = "A folder with a folder for each election, or a JSON request with its elections inline."


@commands.command()
def backtest(
    history: Annotated[Path, typer.Argument(exists=True, help=HISTORY_HELP)],
    horizons: Annotated[
        str | None, typer.Option(help="Days before the election.", show_default="1,30,90")
    ] = None,
    model: Annotated[str | None, typer.Option(help=STAGE_HELP, show_default="trend")] = None,
    geography: Annotated[str | None, typer.Option(help=STAGE_HELP, show_default="swing")] = None,
    true_vote: Annotated[
        bool, typer.Option("--true-vote", help="Score the geography alone, given the true vote.")
    ] = False,
    refit: Annotated[bool, typer.Option("--refit", help="Move the settings towards this history.")] = False,
    general: Annotated[
        bool, typer.Option("--general", help="Choose and fit settings for any country, from nothing.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Write the calibration plot to this .svg or .png.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Replay past elections with a model and a geography, and score shares, seats and districts."""
    from seatcast.features.backtests.folders import read_history
    from seatcast.features.backtests.request import BacktestRequest, take_snapshot
    from seatcast.platform.validation import parse_json, to_json, validate

    if plot and (plot.suffix not in (".svg", ".png") or not plot.parent.is_dir()):
        fail("--plot: Name a .svg or .png file in a folder that exists.")
    with reporting_errors(), progress_bar("Replaying") as progress:
        given: dict[str, Any] = (
            {"elections": read_history(history, _warn, polled=not true_vote)}
            if history.is_dir()
            else validate(dict[str, Any], parse_json(history.read_bytes()))
        )
        if horizons is not None:
            given["horizons"] = horizons.split(",")
        for name, stage in (("model", model), ("geography", geography)):
            if stage is not None:
                given[name] = parse_json(stage.encode()) if stage.lstrip().startswith("{") else stage
        if true_vote:
            given["true_vote"] = True
        if refit or general:
            given["refit"] = "general" if general else True
        snapshot = take_snapshot(validate(BacktestRequest, given), _refuse_stored)
        if any(past.actual for past in snapshot.history):
            use_kernel_cache()
        result = snapshot.run(progress=progress)
    if as_json:
        typer.echo(to_json(worded(result)))
    else:
        _print(result, snapshot)
    if plot and not result.scored:
        fail("--plot: It shows the calibration of vote shares, and none was scored.")
    if plot:
        from seatcast.features.backtests.plot import save_calibration

        save_calibration(result, plot)


def _refuse_stored(id: str) -> NoReturn:
    raise InvalidInput("election", "With no server there is no stored election. Give it inline.")


def _print(result: Backtest, snapshot: Any) -> None:
    if result.ways:
        ways = [[way.pooling, ", ".join(way.pulls) or "none", f"{way.mae:.3f}"] for way in result.ways]
        print_table(["Pooling", "Pulls", "MAE"], ways, "Ways of modelling")
    for scored, header, cells in (
        (result.scored, SCORES, _share_cells),
        (result.forecasts, SEAT_SCORES, _seat_cells),
    ):
        if scored and len(result.countries) > 1:
            print_table(["Country", *header], [[row.country, *cells(row)] for row in result.countries])
        if scored:
            print_table(["Days before", *header], [[row.horizon, *cells(row)] for row in result.horizons])
    if result.crps_gain is not None and result.mae_gain is not None:
        typer.echo(f"Against the baseline: CRPS {-result.crps_gain:+.1%}, MAE {-result.mae_gain:+.1%}.")
    if result.held_out:
        typer.echo(f"Each {result.held_out} was scored by settings fitted without it. Fitted to all:")
        fitted = {}
        if result.fitted_without:
            fitted["model"] = {"type": snapshot.model.type, "settings": asdict(result.settings)}
        if result.geography_fitted_without:
            fitted["geography"] = {
                "type": snapshot.geography.type,
                "settings": asdict(result.geography_settings),
            }
        typer.echo(json.dumps(fitted, indent=2))
    for warning in for_operator(result.warnings):
        _warn(warning)


def _warn(message: str) -> None:
    typer.echo(f"Warning: {message}", err=True)


def _share_cells(row: Comparison) -> list[str]:
    cells = [str(row.parties)]
    for one in (row.model, row.baseline):
        cells += [f"{one.mae:.2f}", f"{one.crps:.2f}", f"{one.coverage:.1%}"] if one else [""] * 3
    return cells


def _seat_cells(row: Comparison) -> list[str]:
    seats = (row.seats.crps, row.seats.coverage) if row.seats else (None, None)
    figures = (row.seat_error, *seats, row.brier, row.district_mae, row.district_coverage)
    styles = (".1f", ".2f", ".1%", ".3f", ".2f", ".1%")
    return ["" if one is None else format(one, style) for one, style in zip(figures, styles, strict=True)]
