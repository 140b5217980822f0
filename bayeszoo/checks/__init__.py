"""Holds a closed form against a PyMC model, by its density and by MCMC."""
