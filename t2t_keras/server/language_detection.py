"""Which of some languages a text is in."""

import copy
import functools
from collections.abc import Iterable
from typing import Any

from t2t_keras.text.languages import Language

LOOKED_AT = 2000  # Characters.


def detect(text: str, among: Iterable[str]) -> list[tuple[str, float]]:
    """Each with its probability, the likeliest first."""
    codes = {named.code: tag for tag in among if (named := Language.of(tag))}
    known = (
        frozenset(codes) & frozenset(_identifier(None).labels) if len(codes) > 1 else frozenset()
    )
    if len(known) < 2:
        return [(codes[code], 1 / len(codes)) for code in codes]
    ranked = _identifier(known).rank(text[:LOOKED_AT].lower())
    return [(codes[code], float(probability)) for code, probability in ranked]


@functools.lru_cache(maxsize=8)
def _identifier(languages: frozenset[str] | None) -> Any:
    from py3langid import langid  # Late, as a server of one direction may never need it.

    if languages is None:
        return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    identifier = copy.copy(_identifier(None))
    identifier.set_languages(languages)
    return identifier
