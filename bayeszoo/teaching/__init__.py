"""The mathematics of each model, spelled out: `explain`, the explorer and the conjugate table."""
