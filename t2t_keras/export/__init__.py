"""Exports: a SavedModel for TF Serving, or a CTranslate2 model."""
