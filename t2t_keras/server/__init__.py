"""The server: one scheduler, the served models, their protocols and a page."""
