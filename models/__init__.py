"""PyMC twins. Each sees only the hyperparameters of its prior and the raw data."""
