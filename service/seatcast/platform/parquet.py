"""The form in which tables are stored and handed to jobs."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def encode(table: pd.DataFrame) -> bytes:
    labels = [name for name, kind in table.dtypes.items() if kind != "float64"]
    return table.to_parquet(index=False, compression="lz4", use_dictionary=labels, write_statistics=False)


def decode(parquet: bytes) -> pd.DataFrame:
    import pandas as pd

    return pd.read_parquet(io.BytesIO(parquet))


def decode_all(tables: Mapping[str, bytes]) -> dict[str, pd.DataFrame]:
    return {name: decode(parquet) for name, parquet in tables.items()}
