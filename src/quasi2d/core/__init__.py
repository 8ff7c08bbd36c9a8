"""Data types, errors and validators that every other package uses."""
