"""Finds each feature's routes, jobs, commands and tables by the name of the file that holds them."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType


def modules(role: str) -> Iterator[ModuleType]:
    """Every module with this name in a folder of features or of the platform."""
    package = Path(__file__).parents[1]
    found = (
        path
        for folder in ("features/*", "platform/*", "pages")
        for path in package.glob(f"{folder}/{role}.py")
    )
    for path in sorted(found, key=lambda path: path.parent.name):
        yield import_module(".".join(("seatcast", *path.relative_to(package).with_suffix("").parts)))


def load_tables() -> None:
    list(modules("rows"))
