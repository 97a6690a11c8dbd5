"""Markdown and MDX, with what GitHub, Docusaurus, MkDocs, Hugo, Jekyll and MyST add to them."""

from t2t_keras.formats.markdown.page import read

__all__ = ["read"]
