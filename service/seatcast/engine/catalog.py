"""The opinion models and geographies that a request can name."""

from importlib import import_module
from pathlib import Path
from typing import Any


def _present(*paths: str) -> tuple[Any, ...]:
    found = []
    for module, name in (path.rsplit(".", 1) for path in paths):
        if Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py").exists():
            found.append(getattr(import_module(f"seatcast.engine.{module}"), name))
    return tuple(found)


MODELS = _present(
    "opinion.trend.model.Trend",
    "opinion.dirichlet.Dirichlet",
    "opinion.fixed.Fixed",
    "opinion.forest.model.Forest",
    "opinion.multilevel.model.Multilevel",
)
GEOGRAPHIES = _present(
    "geography.swing.model.Swing",
    "geography.spatial.models.Polarization",
    "geography.spatial.models.Community",
    "geography.spatial.models.Concentration",
)
