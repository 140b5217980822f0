"""Reports for a terminal, a notebook and a web page."""
