"""The stored form of a forecast's draws: a NumPy archive with a row for each party or district, in zstd."""

import io
from dataclasses import fields

import numpy as np

from seatcast.engine.outcomes.draws import Draws
from seatcast.platform.packed import compress, decompress


def pack(draws: Draws, level: int = 1) -> bytes:
    archive = io.BytesIO()
    parts = {part.name: getattr(draws, part.name) for part in fields(draws)}
    np.savez(archive, allow_pickle=False, **{name: part for name, part in parts.items() if part is not None})
    return compress(archive.getbuffer(), level)


def unpack(packed: bytes) -> Draws:
    arrays = dict(np.load(io.BytesIO(decompress(packed))))
    for name in ("parties", "districts"):
        arrays[name] = tuple(arrays[name].tolist())
    return Draws(**arrays)
