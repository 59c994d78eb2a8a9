"""Random forests for tables of categories, grown many trees at a time from histograms."""
