"""Finds each feature's routes, jobs, commands and tables by the name of the file that holds them."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType


def modules(role: str) -> Iterator[ModuleType]:
    """Every `seatcast.<feature>.<role>`, where the role is `routes`, `work`, `commands` or `rows`."""
    for path in sorted(Path(__file__).parent.glob(f"*/{role}.py")):
        if path.parent.name not in ("engine", "reading"):
            yield import_module(f"seatcast.{path.parent.name}.{role}")


def load_tables() -> None:
    list(modules("rows"))
