"""One script for each task. Installed, they are `hftools.recipes`."""
