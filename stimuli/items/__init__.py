"""Making stimulus sets, from a corpus or from the researcher's own sheet."""
