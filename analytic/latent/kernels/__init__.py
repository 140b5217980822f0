"""Compiled passes over the data. Importing a module here imports Numba."""
