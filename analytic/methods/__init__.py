"""Density estimation, classifiers, decisions, information, perceptrons and the KL expansion."""
