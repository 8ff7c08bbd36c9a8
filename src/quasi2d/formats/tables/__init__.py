"""Conversion of tabular data of any format to frames: dialects, column roles and numbers."""
