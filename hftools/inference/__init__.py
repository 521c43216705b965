"""Predictors, long-text windows and export."""
