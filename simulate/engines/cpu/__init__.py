"""The serial event-driven engine."""
