"""The ten-minute demo: the tour, saved views, the blind vote and the report."""
