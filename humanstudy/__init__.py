"""People: lists, consent, trials, recruiters and payments."""
