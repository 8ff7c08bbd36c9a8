"""numba kernels of the renderer and the locator."""
