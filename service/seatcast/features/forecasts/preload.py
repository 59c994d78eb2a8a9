"""What a compute process loads before its first job."""

import seatcast.features.forecasts.compute  # noqa: F401
