"""A column of JSON that is stored compressed."""

from typing import Any

import sqlalchemy as sa

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def compress(content: Any, level: int = 3) -> bytes:
    import pyarrow as pa

    return pa.Codec("zstd", level).compress(content, asbytes=True)


def decompress(packed: bytes) -> bytes:
    import pyarrow as pa

    return pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read()


class Packed(sa.TypeDecorator[bytes]):
    """Rows of format 1 are plain JSON, which cannot start as zstd does."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: Any) -> bytes | None:
        return value and compress(value, 5)

    def process_result_value(self, value: bytes | None, dialect: Any) -> bytes | None:
        return decompress(value) if value and value.startswith(ZSTD_MAGIC) else value
