"""Fitted stages are pytrees: their arrays are arguments of the compiled loop, so new data reuses it."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

import jax

T = TypeVar("T")


def static(**options: Any) -> Any:
    """A hashable field that shapes the compiled code. Changing its value compiles again."""
    return field(metadata={"static": True}, **options)


@dataclass_transform(frozen_default=True, field_specifiers=(static,))
def pytree(cls: type[T]) -> type[T]:
    return jax.tree_util.register_dataclass(dataclass(frozen=True, eq=False)(cls))
