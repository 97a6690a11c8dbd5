"""Which way a text is translated, and which of several directions fits best."""

from collections import defaultdict
from collections.abc import Iterable

from t2t_keras.config.direction import Direction
from t2t_keras.text.languages import Language, closeness


def best_directions(directions: list[Direction], wanted: Direction) -> list[Direction]:
    """Those that fit the wanted languages best: de-DE finds de, and zh_TW finds cmn_Hant."""
    fits = {each: list(map(_fit, wanted, each)) for each in directions}
    scores = {each: sum(fit) for each, fit in fits.items() if all(fit)}
    return [each for each, score in scores.items() if score == max(scores.values())]


def describe(directions: Iterable[Direction]) -> str:
    """Such as "en to de, fr or ro". Sources with the same targets are named together."""
    targets, sources = defaultdict(list), defaultdict(list)
    for source, target in directions:
        targets[source].append(target)
    for source, own in targets.items():
        sources[_either(own)].append(source)
    return "; ".join(f"{_either(own)} to {listed}" for listed, own in sources.items())


def _either(languages: list[str]) -> str:
    *others, last = (language or "any language" for language in languages)
    return f"{', '.join(others)} or {last}" if others else last


def _fit(wanted: str, offered: str) -> int:
    if not wanted or not offered:
        return 1
    if wanted == offered:
        return 8
    # The script counts for more than the region.
    return closeness(wanted, offered) + 3 * (
        Language.of(wanted).written == Language.of(offered).written
    )
