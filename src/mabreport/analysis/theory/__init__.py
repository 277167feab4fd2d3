"""What theory expects of a study. Nothing here looks at simulated data."""
