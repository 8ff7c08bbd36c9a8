"""Kernels of the modularity optimizer.

They maximize H = Σ value(link inside a community) − penalty · Σ strength(community)² / 2.
"""
