"""gettext catalogues and templates, streamed and read as GNU msgfmt reads them.

Babel and polib load a whole file, take a string that was cut short for a whole one, and refuse
or misread much that msgfmt accepts. In writing, lines are only added or replaced, so a diff stays
small.
"""

import contextlib
import functools
import gettext
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source, State, Unit, line_end
from t2t_keras.formats.limits import MAX_LINE_CHARACTERS
from t2t_keras.formats.lines import record_lines, split_lines
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text import checks
from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import formats
from t2t_keras.text.segments import Translated, written
from t2t_keras.text.tags import UNWRITABLE

WIDTH = 79
MOST_FORMS = 10
CHARSET = r"Content-Type:.*charset=(?!CHARSET)([\w-]+)"
_TOKEN = re.compile(
    r'\s*+(?:"(?P<string>(?:[^"\\]++|\\.)*+)"|(?P<comment>#.*)'
    r"|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?|domain)|.)"
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))")
_LETTERS = dict(zip("ntrabfv\"\\'?", "\n\t\r\a\b\f\v\"\\'?", strict=True))
_RAW_BYTES = re.compile("[\udc80-\udcff]+")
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
# Where a count can stand: %d, %(n)s, %1$d, %1, {n} or %{n}.
_PLACEHOLDER = re.compile(r"%(?:\(\w+\)|\d+\$)?[-+#0']*[\d.]*[hlLzjt]*[diufsn@]|%\d|\{[\w:,.]*\}")

LineEdit = tuple[int, int, list[str]]  # What takes the place of lines[start:end].


@dataclass
class Entry:
    strings: dict[str, str] = field(default_factory=dict)  # By keyword, such as msgstr[0].
    has_escapes: bool = False
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # The programmer's, after "#.".
    lines: dict[str, list[int]] = field(default_factory=dict)  # The first and last of each string.

    @property
    def is_header(self) -> bool:
        return not self.strings.get("msgid") and "msgctxt" not in self.strings

    @property
    def is_fuzzy(self) -> bool:
        return "fuzzy" in self.flags

    @property
    def targets(self) -> dict[str, str]:
        return {key: text for key, text in self.strings.items() if key.startswith("msgstr")}

    @property
    def state(self) -> State:
        if not any(self.targets.values()):
            return State.EMPTY
        return State.DRAFT if self.is_fuzzy else State.TRANSLATED


class Plurals(NamedTuple):
    """What a header's rule says of the forms, which are known by their numbers."""

    forms: int  # 0 if the header does not say.
    of_one: int  # The form for a count of 1.
    is_for_one_alone: bool  # In Russian it is also that for 21.
    of_several: tuple[int, ...]  # The likeliest first.


def read(source: Source) -> Document:
    text = source.text(CHARSET.encode())
    text = text if "\n" in text else text.replace("\r", "\n")
    ending, lines = line_end(text), re.findall(r"[^\n]*\n|[^\n]+", text)
    entries = list(_parse(source.file, split_lines(source.file, [text]), Counter()))
    header, edits = _header(entries, source)
    plurals = _plurals(header) or Plurals(2, 0, True, (1,))
    places = [
        (number, keyword, _unit(entry, keyword, message))
        for number, entry in enumerate(entries)
        if not entry.is_header
        for keyword, message in _sources(entry, plurals).items()
    ]

    def write(translations: Mapping[int, Translated]) -> bytes:
        targets: dict[int, dict[str, str]] = defaultdict(dict)
        flags: dict[int, list[str]] = defaultdict(list)
        for index, (number, keyword, unit) in enumerate(places):
            target = written(unit.target or [])
            if index in translations:
                target, own_flags = _guarded(entries[number], unit, translations[index])
                flags[number] += own_flags
            targets[number][keyword] = target
        changes = list(edits)
        for number, found in flags.items():
            changes += _comments(entries[number], lines, list(dict.fromkeys(found)))
            changes.append(_filled(entries[number], targets[number]))
        pieces, done_lines = [], 0
        for start, end, new in sorted(changes, key=lambda change: change[:2]):
            pieces += [*lines[done_lines:start], *(line + ending for line in new)]
            done_lines = end
        return "".join([*pieces, *lines[done_lines:]]).encode()  # msgfmt refuses a byte order mark.

    return Document([unit for *_, unit in places], write, is_prose=False, is_bilingual=True)


def _unit(entry: Entry, keyword: str, message: str) -> Unit:
    target = entry.strings.get(keyword)
    return Unit(
        place=f"line {entry.lines['msgid'][0]}",
        source=[message],
        target=[target] if target else None,
        state=entry.state,
        key=entry.strings["msgid"],
        context=entry.strings.get("msgctxt", ""),
        note="\n".join(entry.notes),
        plural_form=keyword.removeprefix("msgstr").strip("[]"),
    )


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    last_header, is_reversed = None, False
    for header, (source, target) in _finished(file, sides.config.encoding, dropped):
        if header != last_header:
            # Only a translation shows that the header is true: templates name any language.
            source_lang, target_lang = _languages(header)
            target_lang = sides.languages_by_path.get(file, target_lang)
            last_header, is_reversed = header, sides.is_reversed(file, source_lang, target_lang)
        yield (target, source) if is_reversed else (source, target)


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str] | None:
    """Of the source and the target. None for a catalogue with no translation."""
    return next((_languages(header) for header, _ in _finished(file, encoding, Counter())), None)


def _finished(
    file: DataFile, encoding: str, dropped: Counter[str]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each finished pair after the header that it stands under."""
    header, plurals = "", None
    for entry in _parse(file, record_lines(file, encoding, CHARSET.encode()), dropped):
        strings = entry.strings
        if entry.is_header:
            dropped["catalogue header"] += 1
            header = strings.get("msgstr", "")
            plurals = _plurals(header)
        elif entry.state is not State.TRANSLATED:
            dropped["fuzzy" if entry.state is State.DRAFT else "untranslated"] += 1
        elif "msgid_plural" in strings:
            yield from ((header, pair) for pair in _plural_pairs(entry, plurals, dropped))
        else:
            yield header, (strings["msgid"], strings.get("msgstr", ""))


# Parsing


def _parse(file: DataFile, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Entry]:
    """All but the obsolete ones, which are counted."""
    charset = "utf-8"
    for entry in _entries(file, lines, dropped):
        if entry.is_header and (found := re.search(CHARSET, entry.strings.get("msgstr", ""))):
            charset = found[1]
        for keyword, text in entry.strings.items() if entry.has_escapes else ():
            if _RAW_BYTES.search(text):
                entry.strings[keyword] = _decode_bytes(file, text, charset)
        yield entry


def _entries(file: DataFile, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Entry]:
    entry, keyword = Entry(), ""
    for number, kind, token in _tokens(file, lines):
        if kind == "string" and keyword:
            if keyword != "domain":  # It names the .mo file, and is no part of an entry.
                if "\\" in token:
                    token, entry.has_escapes = _ESCAPE.sub(_unescape, token), True
                entry.strings[keyword] += token
                entry.lines[keyword][1] = number
                _check_length(file, number, entry.strings[keyword])
            continue
        if keyword.startswith("msgstr") and not token.startswith("msgstr"):
            yield entry
            entry, keyword = Entry(), ""
        if kind == "comment":
            if re.match(r"#~\s*msgid\b", token):
                dropped["obsolete"] += 1
                entry, keyword = Entry(), ""  # Its flags are not those of the next entry.
            elif token.startswith(("#,", "#!")):
                entry.flags += re.split(r"[,\s]+", token[2:])
            elif token.startswith("#."):
                entry.notes.append(token[2:].strip())
        elif kind == "keyword" and _may_follow(entry, keyword := "".join(token.split())):
            if keyword != "domain":
                entry.strings[keyword], entry.lines[keyword] = "", [number, number]
        else:
            raise UserError(
                f"{file}, line {number} is not valid in a .po file: check its quotes, and "
                "that each msgid has one msgstr."
            )
    if entry.strings:
        yield entry


def _may_follow(entry: Entry, keyword: str) -> bool:
    is_opening = keyword in ("msgctxt", "msgid", "domain")
    return keyword not in entry.strings and is_opening != ("msgid" in entry.strings)


def _tokens(file: DataFile, lines: Iterable[str]) -> Iterator[tuple[int, str | None, str]]:
    """Each token after its line and its kind. To msgfmt, a line's end is a space like any other."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        while line.endswith("\\") and line.lstrip()[0] != "#" and (more := next(numbered, None)):
            line = line[:-1] + more[1]
            _check_length(file, number, line)
        for token in _TOKEN.finditer(line.rstrip()):
            yield number, token.lastgroup, token[token.lastgroup or 0]


def _unescape(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, escape[0])
    # A number is one byte of a letter, so it waits for the others as a lone surrogate.
    byte = (int(octal, 8) if octal else int(hexadecimal, 16)) % 256
    return bytes([byte]).decode("ascii", "surrogateescape")


def _decode_bytes(file: DataFile, text: str, charset: str) -> str:
    try:
        return text.encode(charset, "surrogateescape").decode(charset)
    except (LookupError, UnicodeError):
        raise UserError(
            f"{file}: the escapes in {text[:40]!r} are not valid {charset}: write the letters "
            "themselves."
        ) from None


def _check_length(file: DataFile, number: int, text: str) -> None:
    if len(text) > MAX_LINE_CHARACTERS:
        raise UserError(
            f"{file}, line {number}: a text has over {MAX_LINE_CHARACTERS:,} characters: split it."
        )


# The header


def _header(entries: list[Entry], source: Source) -> tuple[str, list[LineEdit]]:
    last = 0
    for entry in entries:
        first = min(start for start, _ in entry.lines.values())
        if first <= last or not entry.targets:
            cause = "this entry has no msgstr, or shares its line with another: mend it"
            raise source.fault(f"line {first}", cause)
        last = max(end for _, end in entry.lines.values())
    entry = next((each for each in entries if each.is_header), Entry())
    old = entry.strings.get("msgstr", "")
    declared = Language.of_locale(_field(old, "Language")).label
    # Only a translation shows that the header is true: templates name any language.
    if any(each.state is not State.EMPTY for each in entries if not each.is_header):
        source.refuse_other_target(declared)
    new = _header_for(old, source.target_tag, source.is_other_target(declared))
    if not entry.strings:
        return new, [(0, 0, ['msgid ""', *_written("msgstr", new), ""])]
    return new, [_filled(entry, {"msgstr": new})] * (new != old)


def _header_for(header: str, language: str, is_other_language: bool) -> str:
    """What is right already stays."""
    if language and (is_other_language or not _field(header, "Language")):
        header = _with_field(header, "Language", language.replace("-", "_"))
    plurals = _plurals(header)
    if is_other_language or not plurals or not 0 < plurals.forms <= MOST_FORMS:
        rule = "nplurals=2; plural=(n != 1);"
        with contextlib.suppress(UnknownLocaleError, ValueError, TypeError):
            rule = str(
                get_plural(re.split("[@.]", _field(header, "Language"))[0].replace("-", "_"))
            )
        header = _with_field(header, "Plural-Forms", rule)
    if "charset=utf-8" not in _field(header, "Content-Type").lower():
        header = _with_field(header, "Content-Type", "text/plain; charset=UTF-8")
    return header


def _field(header: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)", header, re.MULTILINE)
    return found[1].strip() if found else ""


def _with_field(header: str, name: str, value: str) -> str:
    new, count = re.subn(rf"(?m)^{name}:.*", lambda _: f"{name}: {value}", header)
    ending = "\n" * bool(header and not header.endswith("\n"))
    return new if count else f"{header}{ending}{name}: {value}\n"


def _languages(header: str) -> tuple[str, str]:
    fields = dict(re.findall(r"^(X-Source-Language|Language): *([\w@-]+)", header, re.MULTILINE))
    source, target = fields.get("X-Source-Language", ""), fields.get("Language", "")
    return Language.of_locale(source).label, Language.of_locale(target).label


# Plural forms


@functools.lru_cache(maxsize=256)
def _plurals(header: str) -> Plurals | None:
    """By `Plural-Forms`, if the header has a rule that works."""
    if not (rule := re.search(r"\bplural\s*=([^;\n]+)", header)):
        return None
    try:
        form_for = gettext.c2py(rule[1])
        one, forms = form_for(1), [form_for(count) for count in range(2, 200)]
    except (ValueError, ZeroDivisionError):
        return None
    # A form for one count alone, such as the Arabic dual, says "two houses".
    usual = Counter(forms[:98])
    several = tuple(form for form in usual if form != one and usual[form] > 1)
    count = re.search(r"nplurals\s*=\s*(\d{1,9})\s*;", header)
    # Japanese has one form, which is written for any count.
    of_several = (one,) if set(usual) == {one} else several
    return Plurals(int(count[1]) if count else 0, one, one not in forms, of_several)


def _sources(entry: Entry, plurals: Plurals) -> dict[str, str]:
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


def _plural_pairs(
    entry: Entry, plurals: Plurals | None, dropped: Counter[str]
) -> Iterator[tuple[str, str]]:
    """A form must have as many placeholders as its source: "%d Datei" is not "One file"."""
    if not plurals:
        count = sum(keyword.startswith("msgstr[") for keyword in entry.strings)
        if count > 2:
            dropped["plurals with no Plural-Forms"] += 1
            return
        plurals = Plurals(2, 0, True, (1,)) if count == 2 else Plurals(1, 0, False, (0,))
    of_singular = () if plurals.of_one in plurals.of_several else (plurals.of_one,)
    for keyword, forms in (("msgid", of_singular), ("msgid_plural", plurals.of_several)):
        source = entry.strings[keyword]
        targets = list(filter(None, (entry.strings.get(f"msgstr[{form}]") for form in forms)))
        fitting = [target for target in targets if _placeholders(target) == _placeholders(source)]
        if fitting:
            yield source, fitting[0]
        elif forms:
            dropped["plural forms with other placeholders" if targets else "untranslated"] += 1


def _placeholders(text: str) -> int:
    return len(_PLACEHOLDER.findall(text.replace("%%", "")))


# Writing


def _guarded(entry: Entry, unit: Unit, translated: Translated) -> tuple[str, tuple[str, ...]]:
    """Under a format flag every % or brace counts, also one that is no placeholder elsewhere."""
    message = written(unit.source)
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
