"""Results: deficits, statistics, figures and the export."""
