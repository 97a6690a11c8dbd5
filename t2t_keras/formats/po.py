"""gettext catalogues and templates. Lines are only added or replaced, so a diff stays small."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from t2t_keras.formats import po_header
from t2t_keras.formats.charsets import no_notices
from t2t_keras.formats.document import Document, Source, Unit, line_end
from t2t_keras.formats.po_entries import CHARSET, Entry, read_entries
from t2t_keras.text import checks
from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import formats
from t2t_keras.text.segments import Translated, written
from t2t_keras.text.tags import UNWRITABLE

WIDTH = 79
_ESCAPES = str.maketrans(
    {c: f"\\{e}" for c, e in zip('\\"\n\t\r\a\b\f\v', '\\"ntrabfv', strict=True)}
)
# What msgfmt takes for a directive, by the entry's flag.
_PERCENT = re.compile(r"%(?:\([^)]*\))?[^a-zA-Z%@]*[hlLzjt]*[a-zA-Z%@]?")
_BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")
_DIRECTIVES = dict.fromkeys(
    ("c", "objc", "python", "php", "perl", "ruby", "javascript", "lua"), _PERCENT
)
_DIRECTIVES |= dict.fromkeys(("python-brace", "csharp", "java", "c++", "rust"), _BRACES)

LineEdit = tuple[int, int, list[str]]  # What takes the place of lines[start:end].


def read(source: Source) -> Document:
    text = source.text(CHARSET.encode())
    text = text if "\n" in text else text.replace("\r", "\n")
    ending, lines = line_end(text), re.findall(r"[^\n]*\n|[^\n]+", text)
    with no_notices():
        entries = list(read_entries(source.file, source.encoding, Counter()))
    header, edits = _header(entries, source)
    plurals = po_header.plurals(header) or po_header.Plurals(2, 0, True)
    empty = [entry for entry in entries if not entry.is_header and not _is_filled(entry)]
    sources = [_sources(entry, plurals) for entry in empty]
    units = [
        Unit(f"line {entry.lines['msgid'][0]}", [message])
        for entry, own in zip(empty, sources, strict=True)
        for message in dict.fromkeys(own.values())
    ]

    def write(translations: Sequence[Translated]) -> bytes:
        results, changes = iter(zip(units, translations, strict=True)), list(edits)
        for entry, own in zip(empty, sources, strict=True):
            done = {
                message: _guarded(entry, *next(results)) for message in dict.fromkeys(own.values())
            }
            flags = dict.fromkeys(flag for _, each in done.values() for flag in each)
            changes += _comments(entry, lines, list(flags))
            changes.append(_filled(entry, {key: done[message][0] for key, message in own.items()}))
        pieces, done_lines = [], 0
        for start, end, new in sorted(changes, key=lambda change: change[:2]):
            pieces += [*lines[done_lines:start], *(line + ending for line in new)]
            done_lines = end
        return "".join([*pieces, *lines[done_lines:]]).encode()  # msgfmt refuses a byte order mark.

    return Document(units, write, is_prose=False)


def _header(entries: list[Entry], source: Source) -> tuple[str, list[LineEdit]]:
    last = 0
    for entry in entries:
        first = min(start for start, _ in entry.lines.values())
        if first <= last or not any(key.startswith("msgstr") for key in entry.strings):
            cause = "this entry has no msgstr, or shares its line with another: mend it"
            raise source.fault(f"line {first}", cause)
        last = max(end for _, end in entry.lines.values())
    entry = next((each for each in entries if each.is_header), Entry())
    old = entry.strings.get("msgstr", "")
    declared = Language.of_locale(po_header.field(old, "Language")).label
    # Only a translation shows that the header is true: templates name any language.
    if any(_is_filled(each) for each in entries if not each.is_header):
        source.refuse_other_target(declared)
    new = po_header.header_for(old, source.target_tag, source.is_other_target(declared))
    if not entry.strings:
        return new, [(0, 0, ['msgid ""', *_written("msgstr", new), ""])]
    return new, [_filled(entry, {"msgstr": new})] * (new != old)


def _is_filled(entry: Entry) -> bool:
    return any(text for key, text in entry.strings.items() if key.startswith("msgstr"))


def _sources(entry: Entry, plurals: po_header.Plurals) -> dict[str, str]:
    """What each msgstr translates. A form that also counts 21 needs the plural's placeholders."""
    singular, plural = entry.strings["msgid"], entry.strings.get("msgid_plural")
    if plural is None:
        return {"msgstr": singular}
    lacking = formats(plural) - formats(singular)
    # A bare %d is filled in by position, so only a form with no other may leave it out.
    by_position = any("(" not in each and "{" not in each for each in lacking)
    is_strict = by_position and (formats(singular) or "python-format" in entry.flags)
    can_lack = plurals.is_for_one_alone and not is_strict
    fits = plurals.forms > 1 and (can_lack or not lacking) and formats(singular) <= formats(plural)
    forms = range(plurals.forms)
    return {f"msgstr[{n}]": singular if fits and n == plurals.of_one else plural for n in forms}


def _guarded(entry: Entry, unit: Unit, translated: Translated) -> tuple[str, tuple[str, ...]]:
    """Under a format flag every % or brace counts, also one that is no placeholder elsewhere."""
    message = written(unit.segment)
    if unit.is_kept(translated):
        return message, translated.flags
    patterns = [_DIRECTIVES[kind] for kind in _DIRECTIVES if f"{kind}-format" in entry.flags]
    percent = "%%" if _PERCENT in patterns else "%"
    text = written(translated.segment, lambda each: UNWRITABLE.sub("", each).replace("%", percent))
    if all(sorted(each.findall(text)) == sorted(each.findall(message)) for each in patterns):
        return text or message, translated.flags
    return message, (checks.COPIED,)


def _comments(entry: Entry, lines: list[str], flags: list[str]) -> Iterator[LineEdit]:
    start = end = min(first for first, _ in entry.lines.values()) - 1
    while start and re.match(r"\s*#(?!~)", lines[start - 1]):
        start -= 1
    kinds = [line.lstrip()[:2].strip() for line in lines[start:end]] + ["#|"]
    if flags:
        at = start + next(n for n, kind in enumerate(kinds) if kind != "#")
        yield at, at, [f"# t2t-keras: {', '.join(flags)}"]
    if "#," in kinds and not entry.is_fuzzy:
        at = start + kinds.index("#,")
        yield at, at + 1, ["#, fuzzy," + lines[at].strip()[2:]]
    elif not entry.is_fuzzy:
        yield start + kinds.index("#|"), start + kinds.index("#|"), ["#, fuzzy"]


def _filled(entry: Entry, translations: dict[str, str]) -> LineEdit:
    old = [span for key, span in entry.lines.items() if key.startswith("msgstr")]
    start, end = min(first for first, _ in old), max(last for _, last in old)
    others = {key: text for key, text in entry.strings.items() if not key.startswith("msgstr")}
    if any(entry.lines[key][1] >= start for key in others):  # They share a line.
        start, translations = min(entry.lines[key][0] for key in others), others | translations
    return start - 1, end, [line for each in translations.items() for line in _written(*each)]


def _written(keyword: str, text: str) -> list[str]:
    """Wrapped as gettext's own tools wrap."""
    rows = [row.translate(_ESCAPES) for row in re.findall(r"[^\n]*\n|[^\n]+", text)]
    if len(rows) <= 1 and len(line := f'{keyword} "{"".join(rows)}"') <= WIDTH:
        return [line]
    lines = [f'{keyword} ""']
    for row in rows:
        filled = ""
        for word in re.findall(r"[^ ]* +|[^ ]+", row):
            if filled and len(filled + word) > WIDTH - 2:
                lines.append(f'"{filled}"')
                filled = ""
            filled += word
        lines.append(f'"{filled}"')
    return lines
