"""gettext catalogues."""

import re
from collections import Counter
from collections.abc import Iterator

from t2t_keras.formats.po_entries import read_entries
from t2t_keras.formats.po_plurals import header_forms, plural_pairs
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    last_header, is_reversed = None, False
    for header, (source, target) in _pairs(file, sides.config.encoding, dropped):
        if header != last_header:
            # Only a translation shows that the header is true: templates name any language.
            source_lang, target_lang = _languages(header)
            target_lang = sides.languages_by_path.get(file, target_lang)
            last_header, is_reversed = header, sides.is_reversed(file, source_lang, target_lang)
        yield (target, source) if is_reversed else (source, target)


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str] | None:
    """Of the source and the target. None for a catalogue with no translation."""
    return next((_languages(header) for header, _ in _pairs(file, encoding, Counter())), None)


def _pairs(
    file: DataFile, encoding: str, dropped: Counter[str]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each pair after the header that it stands under."""
    header, forms = "", None
    for entry in read_entries(file, encoding, dropped):
        strings = entry.strings
        if entry.is_header:
            dropped["catalogue header"] += 1
            header = strings.get("msgstr", "")
            forms = header_forms(header)
        elif not any(text for keyword, text in strings.items() if keyword.startswith("msgstr")):
            dropped["untranslated"] += 1
        elif entry.is_fuzzy:
            dropped["fuzzy"] += 1
        elif "msgid_plural" in strings:
            yield from ((header, pair) for pair in plural_pairs(strings, forms, dropped))
        else:
            yield header, (strings["msgid"], strings.get("msgstr", ""))


def _languages(header: str) -> tuple[str, str]:
    fields = dict(re.findall(r"^(X-Source-Language|Language): *([\w@-]+)", header, re.MULTILINE))
    source, target = fields.get("X-Source-Language", ""), fields.get("Language", "")
    return Language.of_locale(source).label, Language.of_locale(target).label
