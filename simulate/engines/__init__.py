"""Engines, which advance the spheres by one drive cycle at a time.

`protocol` defines what `Simulation` requires of an engine, `physics` holds the scalar functions
that all engines share, `constants` builds their arguments from the parameters, and each other
subpackage is one engine.
"""
