"""Statistics of one run. `aggregate.run_statistics` computes all of them from its tables."""
