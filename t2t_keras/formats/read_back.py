"""A file is read again before it is saved, and a translation that would damage it is left out."""

import re
from collections.abc import Iterator, Mapping

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Unit
from t2t_keras.text.segments import Code, Segment, Translated, with_own_codes, written


def written_safely(
    document: Document, translations: Mapping[int, Translated]
) -> tuple[bytes, list[int]]:
    """The file, and the indices of the units whose translations had to be left out of it."""
    check = _Check(document, translations)
    safe = list(translations)
    while (data := check.written(safe)) is None:
        culprits = set(check.culprits(safe))
        safe = [index for index in safe if index not in culprits]
    return data, sorted(translations.keys() - set(safe))


class _Check:
    def __init__(self, document: Document, translations: Mapping[int, Translated]) -> None:
        self.document, self.translations = document, translations
        self.untranslated = document.write({})
        self.expected = self._shape(document.read_again(self.untranslated))
        self.misread: list[int] = []  # By the last call of `written`.

    def written(self, indices: list[int]) -> bytes | None:
        """The file with these translations, unless it then reads as another."""
        if not indices:
            return self.untranslated
        self.misread = []
        data = self.document.write({index: self.translations[index] for index in indices})
        try:
            again = self.document.read_again(data)
        except UserError:
            return None
        if self._shape(again) != self.expected:
            return None
        if not self.document.is_prose:
            self.misread = [n for n in indices if not self._reads_as_written(n, again)]
        return None if self.misread else data

    def culprits(self, failing: list[int]) -> Iterator[int]:
        """At least one, by halving. Two may be harmless apart, as a ` in each of two cells is."""
        if self.misread or len(failing) == 1:
            yield from self.misread or failing
            return
        is_found = False
        for half in (failing[: len(failing) // 2], failing[len(failing) // 2 :]):
            if self.written(half) is None:
                is_found = True
                yield from self.culprits(half)
        if not is_found:
            yield self._first_that_breaks(failing)

    def _first_that_breaks(self, failing: list[int]) -> int:
        good, bad = 0, len(failing)
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (good, middle) if self.written(failing[:middle]) is None else (middle, bad)
        return failing[good]

    def _shape(self, document: Document) -> object:
        return document.structure(), [] if document.is_prose else list(map(_name, document.units))

    def _reads_as_written(self, index: int, again: Document) -> bool:
        if len(again.units) != len(self.document.units) or not again.is_valid(index):
            return False
        unit = again.units[index]
        found = unit.target or [] if again.is_bilingual else unit.source
        return _content(found) == _content(self.translations[index].segment)


def _name(unit: Unit) -> tuple[str, str, str]:
    return unit.context, unit.key, unit.plural_form


def _content(segment: Segment) -> list[str]:
    """Its words and numbers. A format may spell signs and spaces in its own way."""
    parts = (written([x]) if isinstance(x, Code) else x for x in with_own_codes(segment))
    return re.findall(r"[^\W_]", "".join(parts))
