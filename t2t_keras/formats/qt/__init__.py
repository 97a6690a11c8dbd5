"""Qt Linguist's .ts files."""

from t2t_keras.formats.qt.corpus import declared_languages, pairs
from t2t_keras.formats.qt.reading import read

__all__ = ["declared_languages", "pairs", "read"]
