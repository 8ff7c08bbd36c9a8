"""Builders of the figures, tables and animations that report sections contain."""
