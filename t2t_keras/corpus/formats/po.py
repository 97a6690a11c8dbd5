"""gettext catalogues.

Babel and polib load a whole file, and take a string that was cut short for a whole one.
"""

import gettext
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from t2t_keras.corpus.limits import MAX_LINE_CHARACTERS
from t2t_keras.corpus.lines import record_lines
from t2t_keras.corpus.sides import Sides
from t2t_keras.corpus.unpacking import DataFile
from t2t_keras.errors import UserError

_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]++|\\.)*+)"')
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_ESCAPES |= {character: character for character in "\"\\'?"}

log = logging.getLogger(__name__)


@dataclass
class _Entry:
    strings: dict[str, str] = field(default_factory=dict)  # By keyword.
    is_fuzzy: bool = False


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    is_reversed, form_for, plurals = False, gettext.c2py("n != 1"), 0
    for entry in _entries(file, sides.config.encoding, dropped):
        strings = entry.strings
        if not strings.get("msgid") and "msgctxt" not in strings:
            dropped["catalogue header"] += 1
            header = strings.get("msgstr", "")
            languages = _field(header, "X-Source-Language"), _field(header, "Language")
            is_reversed = sides.is_reversed(file, *languages)
            form_for = _plural_rule(header) or form_for
            continue
        pairs = [(strings.get("msgid", ""), strings.get("msgstr", ""))]
        if "msgid_plural" in strings:
            one, several = (strings.get(f"msgstr[{form_for(n)}]", "") for n in (1, 2))
            pairs = [(pairs[0][0], one), (strings["msgid_plural"], several)]
        pairs = [pair for pair in pairs if pair[1]]
        if entry.is_fuzzy or not pairs:
            dropped["fuzzy" if pairs else "untranslated"] += 1
            continue
        plurals += len(pairs) - 1
        yield from (
            (target, source) if is_reversed else (source, target) for source, target in pairs
        )
    if plurals:
        log.info(f"{file}: {plurals:,} entries with a plural gave two pairs each.")


def _entries(file: DataFile, encoding: str, dropped: Counter[str]) -> Iterator[_Entry]:
    declared = rb"Content-Type:.*charset=([\w-]+)"
    entry, keyword = _Entry(), ""
    for number, line in enumerate(record_lines(file, encoding, declared), 1):
        line = line.strip()
        if keyword.startswith("msgstr") and line.startswith(("#", "msgctxt", "msgid")):
            yield entry
            entry, keyword = _Entry(), ""
        if re.match(r"#~\s*msgid\b", line):
            dropped["obsolete"] += 1
            entry = _Entry()  # Its flags are not those of the next entry.
        elif line.startswith("#,"):
            entry.is_fuzzy |= "fuzzy" in re.split(r"[,\s]+", line)
        elif line and not line.startswith("#"):
            found = _LINE.fullmatch(line)
            if not found or not (found[1] or keyword) or found[1] in entry.strings:
                raise UserError(
                    f"{file}, line {number} is not valid in a .po file: check its quotes, and "
                    "that each msgid has one msgstr."
                )
            keyword = found[1] or keyword
            text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), found[2])
            entry.strings[keyword] = entry.strings.get(keyword, "") + text
            if len(entry.strings[keyword]) > MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{file}, line {number}: a text has over {MAX_LINE_CHARACTERS:,} characters: "
                    "split it."
                )
    if entry.strings:
        yield entry


def _field(header: str, name: str) -> str:
    found = re.search(rf"^{name}: *([\w-]+)", header, re.MULTILINE)
    return found[1] if found else ""


def _plural_rule(header: str) -> Callable[[int], int] | None:
    """Which form goes with a count: in Arabic, for one, the first form is for zero."""
    found = re.search(r"\bplural\s*=([^;\n]+)", header)
    try:
        rule = gettext.c2py(found[1] if found else "")
        rule(1), rule(2)
    except (ValueError, ZeroDivisionError):
        return None
    return rule
