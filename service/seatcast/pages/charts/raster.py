"""SVG to PNG, in a process of its own: the library holds the interpreter's lock for as long as it draws."""

from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

from seatcast.platform.subprocesses import become_child

NICENESS = 10


def rasterise(svg: str, scale: int) -> bytes:
    try:
        return _painter().submit(_paint, svg, scale).result()
    except BrokenExecutor:
        _painter.cache_clear()
        return _painter().submit(_paint, svg, scale).result()


@cache
def _painter() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), become_child, (NICENESS,))


def _paint(svg: str, scale: int) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(svg, scale)
