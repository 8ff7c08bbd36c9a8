"""Geometric tests of whether positions were interpreted correctly, for every format."""
