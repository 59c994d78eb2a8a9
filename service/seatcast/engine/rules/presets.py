"""Rules known by name."""

from typing import Literal

Rules = Literal["dhondt"]
