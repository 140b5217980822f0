"""One short class for each row of the catalogue, grouped by kind of data."""
