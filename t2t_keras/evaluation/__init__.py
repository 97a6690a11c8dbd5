"""Scores of translations and trees, and pictures of attention."""
