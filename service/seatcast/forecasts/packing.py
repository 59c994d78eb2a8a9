"""The stored form of a forecast's draws: a NumPy archive with a row for each party or district, in zstd."""

import io

import numpy as np
import pyarrow as pa

from seatcast.engine.outcomes.draws import Draws


def pack(draws: Draws) -> bytes:
    archive, packed = io.BytesIO(), pa.BufferOutputStream()
    np.savez(archive, allow_pickle=False, **vars(draws))
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        stream.write(archive.getbuffer())
    return packed.getvalue().to_pybytes()


def unpack(packed: bytes) -> Draws:
    arrays = dict(np.load(io.BytesIO(pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read())))
    for name in ("parties", "districts"):
        arrays[name] = tuple(arrays[name].tolist())
    return Draws(**arrays)
