"""The local server: TF Serving's REST API over a SavedModel, and a page to try it."""
