"""The Transformer, and the list of its weights."""
