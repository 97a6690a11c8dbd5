"""Beam search, and the translator around it."""
