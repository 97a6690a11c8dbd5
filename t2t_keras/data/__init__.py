"""Pairs of text to batches of ids."""
