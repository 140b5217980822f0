"""Tries a hand-derived formula on many inputs, and says where it is wrong."""
