"""Text trajectories in which each frame is a header followed by one line per particle."""
