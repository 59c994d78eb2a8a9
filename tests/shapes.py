"""Checks the engine's named shapes as the tests run: fields as an object is built, arguments and results of calls.

Within one object or call, axes of one name have one length. Only dtype and shape count, because the same field
holds a NumPy array on the host and a tracer in a kernel.
"""

import dataclasses
import inspect
import sys
from collections import abc
from contextlib import suppress
from functools import cache, wraps
from importlib.machinery import PathFinder, SourceFileLoader
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import jaxtyping
import numpy as np

from seatcast.engine.arrays import shapes


class ShapeError(AssertionError):
    pass


def check_on_import(package):
    class Loader(SourceFileLoader):
        def exec_module(self, module):
            super().exec_module(module)
            check_module(module)

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            spec = super().find_spec(name, path, target) if name.startswith(f"{package}.") else None
            if spec and isinstance(spec.loader, SourceFileLoader):
                spec.loader = Loader(name, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder)


def check_module(module):
    for name, member in list(vars(module).items()):
        if getattr(member, "__module__", None) == module.__name__:
            if isinstance(member, type):
                _check_class(member)
            elif inspect.isfunction(inspect.unwrap(member)):
                setattr(module, name, _checked(member))


def hints(owner):
    """A function's or class's own annotations, less those that name something imported only for mypy."""
    names = {**vars(abc), "np": np, **vars(shapes), **vars(sys.modules[owner.__module__])}
    found = {}
    for name, hint in inspect.get_annotations(owner).items():
        hint = getattr(hint, "__forward_arg__", hint)
        with suppress(NameError):
            found[name] = eval(hint, names) if isinstance(hint, str) else hint
    return found


def _shaped_hints(owner):
    return {name: hint for name, hint in hints(owner).items() if _has_shape(hint)}


def _has_shape(hint):
    return isinstance(hint, shapes.Shape) or any(map(_has_shape, get_args(hint)))


def _check_class(cls):
    for name, member in list(vars(cls).items()):
        if name.startswith("__") and name not in ("__init__", "__call__"):
            continue
        if isinstance(member, staticmethod | classmethod):
            setattr(cls, name, type(member)(_checked(member.__func__)))
        elif isinstance(member, property):
            setattr(cls, name, member.getter(_checked(member.fget)))
        elif inspect.isfunction(member) and member.__code__.co_filename != "<string>":
            setattr(cls, name, _checked(member))
    if dataclasses.is_dataclass(cls) or hasattr(cls, "_fields"):
        _check_fields(cls)


def _check_fields(cls):
    owners = [base for base in reversed(cls.__mro__) if base.__module__ in sys.modules]
    fields = {name: hint for base in owners for name, hint in _shaped_hints(base).items()}
    if not fields:
        return
    method = "__new__" if issubclass(cls, tuple) else "__init__"
    build = getattr(cls, method)

    @wraps(build)
    def checked(self, *args, **kwargs):
        made = build(self, *args, **kwargs)
        # JAX also rebuilds pytrees: with other leaves, or with one more axis under `vmap` and `scan`.
        caller = sys._getframe(1).f_code
        if cls.__name__ in caller.co_names or caller.co_name == "replace" or "cls" in caller.co_varnames[:1]:
            built = self if made is None else made
            _check(cls.__qualname__, fields, {name: getattr(built, name, None) for name in fields})
        return made

    setattr(cls, method, checked)


def _checked(function):
    inner = inspect.unwrap(function)
    expected = _shaped_hints(inner)
    if not expected:
        return function
    signature = inspect.signature(inner)

    @wraps(function)
    def checked(*args, **kwargs):
        result = function(*args, **kwargs)
        _check(inner.__qualname__, expected, {**signature.bind(*args, **kwargs).arguments, "return": result})
        return result

    # What `jax.jit` and `cache` add.
    for name in {"lower", "_cache_size", "cache_clear", "cache_info"} & set(dir(function)):
        setattr(checked, name, getattr(function, name))
    return checked


def _check(where, expected, values):
    with jaxtyping.jaxtyped("context"):
        wrong = [name for name, hint in expected.items() if not _fits(values.get(name), hint)]
    if wrong:
        found = "".join(
            f"\n  {name}: {_describe(values.get(name))} for {_declared(expected[name])}" for name in expected
        )
        raise ShapeError(f"{where}: `{wrong[0]}` does not have its declared shape.{found}")


def _fits(value, hint):
    origin, args = get_origin(hint), get_args(hint)
    if value is None or not _has_shape(hint):
        return True
    if origin is Annotated:
        return not hasattr(value, "dtype") or isinstance(value, _array_type(args[1]))
    if origin in (Union, UnionType):
        return np.isscalar(value) or any(_fits(value, arg) for arg in args if _has_shape(arg))
    if origin is tuple and args[-1] is not ...:
        return all(map(_fits, value, args))
    if isinstance(value, dict):
        return all(_fits_alone(item, args[-1]) for item in value.values())
    return not isinstance(value, list | tuple) or all(_fits_alone(item, args[0]) for item in value)


def _fits_alone(item, hint):
    """The items of a collection may differ in size, as the slabs of a ragged table do."""
    with jaxtyping.jaxtyped("context"):
        return _fits(item, hint)


@cache
def _array_type(shape):
    return getattr(jaxtyping, shape.dtype)[Any, shape.axes]


def _describe(value):
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_describe, value[:6]))})"
    return f"{value.dtype}{list(value.shape)}" if hasattr(value, "dtype") else type(value).__name__


def _declared(hint):
    if get_origin(hint) is Annotated:
        return '{}["{}"]'.format(*get_args(hint)[1])
    return ", ".join(_declared(arg) for arg in get_args(hint) if _has_shape(arg))
