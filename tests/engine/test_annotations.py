"""Arrays that cross a module have named shapes."""

import ast
import re
from pathlib import Path

from seatcast import engine

ENGINE = Path(engine.__file__).parent


def is_bare(annotation):
    outside_shapes = re.sub(r"\[[^\[\]]*, '[^']*'\]", "", ast.unparse(annotation) if annotation else "")
    return bool(re.search(r"\b(ndarray|NDArray|Array)\b", outside_shapes))


def bare_names(body, owner=""):
    for node in body:
        if isinstance(node, ast.AnnAssign) and owner and is_bare(node.annotation):
            yield owner + ast.unparse(node.target)
        elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield from bare_names(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef) and not re.match(r"_[^_]", node.name):
            arguments = [arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
            if any(map(is_bare, [*arguments, node.returns])):
                yield owner + node.name


def test_no_public_field_or_function_of_the_engine_has_a_bare_array():
    bare = [
        f"{path.relative_to(ENGINE)}: {name}"
        for path in sorted(ENGINE.rglob("*.py"))
        for name in bare_names(ast.parse(path.read_text(encoding="utf-8")).body)
    ]
    assert not bare, "Give these a shape, as in Float[np.ndarray, 'district party']:\n" + "\n".join(bare)


def test_a_bare_array_is_found_beside_a_shaped_one():
    source = """
class Table:
    shaped: Float[np.ndarray, "row"] | None
    bare: list[np.ndarray]
    def mixed(self) -> tuple[Int[Array, "row"], Array]: ...
    def _private(self, values: Array): ...
"""
    assert list(bare_names(ast.parse(source).body)) == ["Table.bare", "Table.mixed"]
