"""Latent-variable models: mixtures, EM, K-means and evidence regression."""
