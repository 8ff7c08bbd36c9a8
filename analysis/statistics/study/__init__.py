"""Statistics across runs at several Γ. `aggregate.study_statistics` computes all of them."""
