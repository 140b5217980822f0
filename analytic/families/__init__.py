"""Prior families: densities, draws, marginals, modes, entropy and KL divergence."""
