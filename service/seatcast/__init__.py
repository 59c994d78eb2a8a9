"""Election forecasts as a REST service."""
