"""The calibration of the `experiment` preset: the plate restitution that puts the onset at Γc."""
