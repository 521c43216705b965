"""One file for each architecture, and the table of names."""
