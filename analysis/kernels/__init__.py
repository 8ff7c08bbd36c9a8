"""Compiled kernels of the analysis. Each subpackage is one unit of the JIT cache."""
