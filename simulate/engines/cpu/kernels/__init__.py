"""The event loop and its kernels, in units of d = m = 1. They do not validate input."""
