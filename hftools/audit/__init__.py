"""Checks of a classifier for bias and evasion: cases, probes, measures and gates."""
