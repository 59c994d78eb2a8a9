"""Each chart is drawn straight to SVG, which takes a few milliseconds and needs no browser."""
