"""What is simulated: the apparatus, its reduced parameters, the schedule and the state."""
