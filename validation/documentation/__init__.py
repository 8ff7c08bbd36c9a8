"""Packaging a study, and regenerating the tables and images of the manual's results.

Run `python -m quasi2d.validation.documentation --help` in the repository's root.
"""
