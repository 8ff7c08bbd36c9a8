"""Maps of a single frame: bond order, links, clusters and the steps of tracking."""
