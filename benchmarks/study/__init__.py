"""A study of the checker itself. Run with `make study`."""
