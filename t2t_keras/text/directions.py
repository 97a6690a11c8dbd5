"""Which way a text is translated, and which of several directions fits best."""

from collections import defaultdict
from collections.abc import Iterable

from t2t_keras.config.direction import Direction
from t2t_keras.text.languages import Language, closeness


def best_directions(directions: list[Direction], wanted: Direction) -> list[Direction]:
    """Those that fit the wanted languages best: de-DE finds de, and zh_TW finds cmn_Hant."""
    fits = {each: list(map(_fit, wanted, each)) for each in directions}
    scores = {each: sum(fit) for each, fit in fits.items() if all(fit)}
    most = max(scores.values(), default=0)
    best = [each for each, score in scores.items() if score == most]
    # OPUS-MT may spell one language in two ways, such as pt_BR and pt_br.
    meanings = {each: tuple(map(_meaning, wanted, each)) for each in best}
    first = {meanings[each]: each for each in sorted(best, reverse=True)}
    return [each for each in best if first[meanings[each]] == each]


def is_translation(direction: Direction) -> bool:
    """Whether it names a target language that is not the source's."""
    return bool(direction.target) and not closeness(*direction)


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
        return 12
    ours, theirs = Language.of(wanted), Language.of(offered)
    if {ours.code, theirs.code} == {"no", "nb"}:  # Most written Norwegian is Bokmål.
        return 1
    fit = 2 * closeness(wanted, offered)
    if ours.written == theirs.written:  # The script counts for more than the region.
        fit += 6
    if ours.variant and ours.in_full == theirs.in_full:  # zh-Hant is zh_TW sooner than zh_HK.
        fit += 1
    return fit


def _meaning(wanted: str, offered: str) -> str:
    return Language.of(offered).tag if wanted else offered
