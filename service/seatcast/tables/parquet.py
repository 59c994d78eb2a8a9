"""The form in which tables are stored and handed to jobs."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def encode(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def decode(parquet: bytes) -> pd.DataFrame:
    import pandas as pd

    return pd.read_parquet(io.BytesIO(parquet))
