"""The migration of a simulation's parameters, which several stored formats contain."""

from collections.abc import Mapping
from typing import Any


def upgrade_simulation_parameters(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return `stored` with the keys that version 1 lacks, set to that version's behavior.

    `stored` holds the fields of `ReducedParameters`, of `Schedule`, or of both. Other mappings
    are returned unchanged.
    """
    defaults: dict[str, Any] = {}
    if "plate_restitution" in stored:
        defaults |= {"restitution_exponent": 0.0, "species": "", "polydispersity": 0.0}
        for name in ("restitution", "friction", "tangential_restitution"):
            defaults[f"wall_{name}"] = stored.get(f"plate_{name}")
    if "cycles_per_frame" in stored:
        defaults |= {"frames_per_cycle": 1, "velocities": False}
    return {**stored, **{name: value for name, value in defaults.items() if name not in stored}}
