"""Compiled physics that is independent of event scheduling and memory layout, in reduced units.

Each function takes numbers and tuples, and returns numbers and tuples.

- `contact_law`: the impulse of a collision. Add or change a contact law there.
- `collisions`: the normal and the relative velocity of a contact, and the change of a sphere.
- `contact_times`: when a sphere reaches another sphere, a side wall or the boundary of its skin.
- `plates`: the motion of the plates, and the search for a contact with one.
- `domain`: the box in the plane, and periodic wrapping.
- `vectors`, `intrinsics`: the arithmetic that these use.

Time restarts at 0 in each cycle. Trajectories are given in a frame that falls freely from rest at
t = 0, where a sphere is at (x, y, z) + t·(vx, vy, vz). Heights are relative to the mid-plane of
the box at t = 0, when the plates are at their highest position.
"""
