"""Each job beside its peer, in one run. Run with `make bench`."""
