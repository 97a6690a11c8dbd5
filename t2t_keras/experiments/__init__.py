"""Sweeps over settings, and reports that compare runs."""
