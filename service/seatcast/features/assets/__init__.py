"""The files that an election's pages use: its logo, fonts, preview image and map."""
