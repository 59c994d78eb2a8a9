"""The calibration plot: how often each central interval held the result, against what it claimed."""

from pathlib import Path

import altair as alt

from seatcast.engine.research.backtest.results import Backtest

MODELS = {"trend": "#1f5fa8", "baseline": "#c8641e"}


def save_calibration(backtest: Backtest, path: Path) -> None:
    panels = []
    for scores in backtest.horizons:
        points = [
            {"model": model, "claimed": row.level, "held": getattr(row, model)}
            for row in scores.calibration
            for model in MODELS
        ]
        scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(format="%", tickCount=5)
        x = alt.X("claimed:Q", scale=scale, axis=axis, title="Central interval")
        y = alt.Y("held:Q", scale=scale, axis=axis, title="Results inside it")
        color = alt.Color(
            "model:N", scale=alt.Scale(domain=list(MODELS), range=list(MODELS.values())), title=None
        )
        ideal = alt.Chart({"values": [{"claimed": end, "held": end} for end in (0, 1)]})
        lines = alt.Chart({"values": points}).mark_line(point=True).encode(x, y, color)
        days = "1 day" if scores.horizon == 1 else f"{scores.horizon} days"
        title = alt.Title(
            f"{days} before", subtitle=f"{scores.parties} results, {scores.elections} elections"
        )
        diagonal = ideal.mark_line(color="gray", strokeDash=[4, 4]).encode(x, y)
        panels.append(alt.layer(diagonal, lines).properties(title=title, width=220, height=220))
    alt.concat(*panels, columns=3).save(path)
