"""gettext catalogues and templates."""

from t2t_keras.formats.po.catalogue import read
from t2t_keras.formats.po.corpus import declared_languages, pairs

__all__ = ["declared_languages", "pairs", "read"]
