"""Rows seen as exponential families, and new families made from the same pieces."""
