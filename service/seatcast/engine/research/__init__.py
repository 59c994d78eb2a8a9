"""Work that runs many forecasts or simulations: backtests, studies, fits and sweeps."""
