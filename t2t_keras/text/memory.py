"""Exact matches from a translation memory, which are taken before the model is asked."""

import re
from collections.abc import Iterable, Mapping

from t2t_keras.text.cleaning import clean
from t2t_keras.text.placeholders import find_placeholders, formats
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written
from t2t_keras.text.tags import find_tags


class Memory:
    """Of equal sources, the last wins. A pair whose sides differ in placeholders is left out."""

    def __init__(self, pairs: Mapping[str, str] | Iterable[tuple[str, str]]) -> None:
        listed = pairs.items() if isinstance(pairs, Mapping) else pairs
        self.targets = {clean(a): b.strip() for a, b in listed if b.strip()}

    def find(self, segment: Segment) -> Segment | None:
        """The target has to write each of a document's own codes as the source does."""
        own = [x for x in with_own_codes(segment) if isinstance(x, Code)]
        source = written(segment)
        target = self.targets.get(clean(source))
        if target is None or formats(target) != formats(source):
            return None
        before, _, after = source.partition(source.strip())
        if not (items := _with_codes(before + target + after, own)):
            return None
        items = find_tags(items) if "<" in source else items
        return joined(
            x for s in items for x in (find_placeholders(s) if isinstance(s, str) else [s])
        )


def _with_codes(text: str, codes: list[Code]) -> Segment | None:
    """None unless the text has each code once, and all but its variables in their order."""
    if not all(code.text for code in codes):
        return None
    spellings = sorted({code.text for code in codes}, key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, spellings))})", text) if codes else [text]
    if sorted(pieces[1::2]) != sorted(code.text for code in codes):
        return None
    segment: Segment = list(pieces)
    left = list(codes)
    for at in range(1, len(pieces), 2):
        segment[at] = left.pop([code.text for code in left].index(pieces[at]))
    in_order = [
        [x for x in each if isinstance(x, Code) and x.role is not Role.WORD]
        for each in (segment, codes)
    ]
    return joined(segment) if in_order[0] == in_order[1] else None
