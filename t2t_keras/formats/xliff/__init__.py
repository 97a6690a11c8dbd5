"""XLIFF 1.2 and 2, also as Trados, memoQ and Phrase write it."""

from t2t_keras.formats.xliff.corpus import declared_languages, pairs
from t2t_keras.formats.xliff.reading import read

__all__ = ["declared_languages", "pairs", "read"]
