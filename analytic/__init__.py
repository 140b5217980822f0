"""Closed forms. Nothing here imports PyMC, ArviZ or a twin."""
