"""Results of analyses: `Analysis`, `Summary`, their storage, and studies of several runs."""
