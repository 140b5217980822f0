"""Work that follows from any closed form, written once for all rows."""
