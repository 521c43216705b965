"""Whole jobs: a run, cross-validation, comparison, distillation."""
