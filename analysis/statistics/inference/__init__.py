"""General-purpose estimation: the block bootstrap, regression, likelihood and time series."""
