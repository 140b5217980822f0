"""Evaluates and samples any PyMC model, without waiting for a compiler where it can."""
