"""Named shapes, in jaxtyping's notation: `Float[np.ndarray, "district party"]`.

Here they are plain annotations that cost nothing and need no package. The tests check them with jaxtyping.
"""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

__all__ = ["Array", "Bool", "Float", "Int", "Num", "PRNGKeyArray", "Shaped", "UInt32"]


class Shape(NamedTuple):
    dtype: str
    axes: str


class _Dtype(str):
    def __getitem__(self, parts: Any) -> Any:
        array, axes = parts
        return Annotated[array, Shape(str(self), axes)]


if TYPE_CHECKING:
    from typing import Annotated as Bool
    from typing import Annotated as Float
    from typing import Annotated as Int
    from typing import Annotated as Num
    from typing import Annotated as Shaped
    from typing import Annotated as UInt32

    from jax import Array
    from jax import Array as PRNGKeyArray
else:
    Bool, Float, Int, Num, Shaped, UInt32 = map(
        _Dtype, ("Bool", "Float", "Integer", "Num", "Shaped", "UInt32")
    )
    # Naming a type should not load JAX.
    Array = PRNGKeyArray = object
