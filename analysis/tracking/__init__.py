"""Tracking of clusters between frames: overlaps, links and tracks."""
