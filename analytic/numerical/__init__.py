"""Densities that have no normaliser in closed form: integrals, tables and draws."""
