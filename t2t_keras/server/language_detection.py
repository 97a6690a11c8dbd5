"""Which language a text is in. Call it from a thread: its model takes a second to load."""

import functools
import threading
from collections.abc import Iterable
from typing import Any

from t2t_keras.text.languages import Language

LOOKED_AT = 2000  # Characters.
# How much likelier an expected language is than another. It settles texts of a word or two.
EXPECTED_WEIGHT = 3
NO_LANGUAGE = "zxx"

_loading = threading.Lock()


def detect(text: str, expected: Iterable[str]) -> dict[str, float]:
    """The probability of each known language, likeliest first. `expected` ones keep their tags."""
    tags = {_code(tag): tag for tag in sorted(expected, reverse=True)}
    with _loading:
        identifier = _identifier()
    weights = {}
    for label, probability in identifier.rank(text[:LOOKED_AT].lower()):
        if tag := tags.get(_code(label)):
            weights[tag] = EXPECTED_WEIGHT * probability
        else:
            weights[label] = probability
    total = sum(weights.values())
    ranked = sorted(weights, key=lambda language: -weights[language])
    return {language: weights[language] / total for language in ranked if language != NO_LANGUAGE}


def likeliest(text: str, among: list[str]) -> str:
    if len(set(among)) == 1:
        return among[0]
    probabilities = detect(text, among)
    return max(among, key=lambda language: probabilities.get(language, 0.0))


def _code(language: str) -> str:
    code = Language.of(language).code or language
    return "no" if code == "nb" else code  # The identifier's name for Norwegian Bokmål.


@functools.cache
def _identifier() -> Any:
    from py3langid import langid  # Late, as a server of one direction may never need it.

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
