"""Model card, HTML reports and plots."""
