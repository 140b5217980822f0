"""Bayesian mixtures of any conjugate row: exact, variational and Gibbs posteriors."""
