"""Exact matches from a translation memory, which are taken before the model is asked."""

from collections.abc import Iterable, Mapping

from t2t_keras.text.cleaning import clean
from t2t_keras.text.placeholders import find_placeholders, formats
from t2t_keras.text.segments import Segment, joined, with_own_codes
from t2t_keras.text.tags import find_tags


class Memory:
    """Of equal sources, the last wins. A pair whose sides differ in placeholders is left out."""

    def __init__(self, pairs: Mapping[str, str] | Iterable[tuple[str, str]]) -> None:
        listed = pairs.items() if isinstance(pairs, Mapping) else pairs
        self.targets = {clean(a): b.strip() for a, b in listed if b.strip()}

    def find(self, segment: Segment) -> Segment | None:
        """It knows only text, so a segment with a document's codes in it has no match."""
        segment = with_own_codes(segment)
        if len(segment) != 1 or not isinstance(source := segment[0], str):
            return None
        target = self.targets.get(clean(source))
        if target is None or formats(target) != formats(source):
            return None
        before, _, after = source.partition(source.strip())
        items = find_tags([before + target + after]) if "<" in source else [before + target + after]
        return joined(
            x for s in items for x in (find_placeholders(s) if isinstance(s, str) else [s])
        )
