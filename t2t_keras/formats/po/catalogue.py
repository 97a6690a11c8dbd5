"""A whole catalogue as a document."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from t2t_keras.formats import remarks
from t2t_keras.formats.document import Document, Edit, Lines, Source, State, Unit, edited, line_end
from t2t_keras.formats.lines import split_lines
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.plural_rules import plurals_by
from t2t_keras.formats.po import syntax
from t2t_keras.formats.po.header import header_for
from t2t_keras.formats.po.syntax import Message
from t2t_keras.formats.po.units import (
    format_of,
    is_valid,
    sources_of,
    target_keyword,
    units_of,
)
from t2t_keras.formats.po.writing import with_marks, with_targets
from t2t_keras.text.segments import Segment, Translated, written


def read(source: Source) -> Document:
    catalogue = _Catalogue(source)
    return Document(
        catalogue.units,
        catalogue.write,
        is_prose=False,
        is_bilingual=True,
        structure=catalogue.structure,
        is_valid=lambda index: is_valid(catalogue.message_of[index], catalogue.plurals),
        outline=catalogue.outline,
        left_out=[
            (unit.place, "the texts of a Java choice")
            for unit in catalogue.units
            if unit.state is State.EMPTY and re.search(r"\{\d+,\s*choice,", written(unit.source))
        ],
        obsolete=list(catalogue.obsolete_units()),
    )


class _Catalogue:
    def __init__(self, source: Source) -> None:
        text = source.text(syntax.CHARSET.encode())
        self.source, self.text = source, text if "\n" in text else text.replace("\r", "\n")
        self.ending, self.lines = line_end(self.text), syntax.split_keeping_ends(self.text)
        self.starts = list(itertools.accumulate(map(len, self.lines), initial=0))
        parsed = syntax.parse(source.file, split_lines(source.file, [self.text]), Counter())
        self.messages = self._by_name(source.limited(parsed))
        self.obsolete = list(syntax.obsolete_messages(source.file, self.text))

        others = [each for each in self.messages.values() if not each.is_header]
        old = self.messages.get("", Message()).strings.get("msgstr", "")
        self.header = header_for(source, old, any(x.state is not State.EMPTY for x in others))
        self.plurals = plurals_by(self.header)
        self.units: list[Unit] = []
        self.message_of: list[Message] = []  # For each unit.
        for message in others:
            place = f"line {message.lines['msgid'][0]}"
            previous = syntax.previous_strings(source.file, message) if message.previous else {}
            for unit in units_of(message, self.plurals, place, previous):
                self.units.append(unit)
                self.message_of.append(message)
            source.check_count(len(self.units))

    def obsolete_units(self) -> Iterator[Unit]:
        lines = Lines(self.text)
        for message, start, _ in self.obsolete:
            units = units_of(message, self.plurals, lines.place(start), {})
            yield from (unit for unit in units if unit.target)

    def structure(self) -> object:
        return [
            (set(message.flags) - {"fuzzy"}, message.strings.get("msgid_plural"))
            for message in self.messages.values()
        ]

    def outline(self) -> Outline:
        units = defaultdict(list)
        for index, message in enumerate(self.message_of):
            units[message.name].append(index)
        entries = []
        for name, message in self.messages.items():
            start, end = self._span(message.first_line, message.last_line)
            above = message.first_comment
            comment_start = self._span(above, message.last_line)[0] if above else None
            plural = message.lines.get("msgid_plural")  # Its only source that is not in its name.
            sources = [Entry("source", *self._span(*plural))] if plural else []
            entries.append(Entry(name, start, end, units[name], sources, None, comment_start))
        return Outline(self.text, Entry("", 0, len(self.text), children=entries, inside=0))

    def write(self, translations: Mapping[int, Translated]) -> bytes:
        given: dict[str, dict[str, Translated]] = defaultdict(dict)
        texts: dict[str, dict[str, str]] = defaultdict(dict)
        for index, translated in sorted(translations.items()):
            message, unit = self.message_of[index], self.units[index]
            given[message.name][unit.plural_form] = translated
            texts[message.name][unit.plural_form] = self._text(message, unit, translated)
        edits = [] if "" in self.messages else [(0, 0, self._new_header())]
        # msgfmt refuses a message that is there twice, also if one of the two is obsolete.
        revived = {}
        for old, start, end in self.obsolete:
            if old.name in given:
                revived[old.name] = old
                edits.append((start, end + len(self._blank_line_at(end)), ""))
        for name, message in self.messages.items():
            targets = self._targets(message, texts[name])
            is_ours_to_fill = given[name] or message.is_header or message.state is State.EMPTY
            if is_ours_to_fill and targets != message.targets:
                lines = self._lines(message.first_line, message.last_line)
                lines = with_targets(message, lines, targets)
                edits.append(self._replacing(message.first_line, message.last_line, lines))
            if given[name]:
                edits.append(self._marking(message, given[name], targets, revived.get(name)))
        return edited(self.text, edits).encode()  # msgfmt refuses a byte order mark.

    def _text(self, message: Message, unit: Unit, translated: Translated) -> str:
        if unit.target and written(translated.segment) == written(unit.target):
            return message.strings[target_keyword(unit.plural_form)]
        copy = sources_of(message, self.plurals)[unit.plural_form].text
        if unit.is_kept(translated):
            return copy
        return format_of(message).write(translated.segment) or copy

    def _targets(self, message: Message, texts: Mapping[str, str]) -> dict[str, str]:
        if message.is_header:
            return {"msgstr": self.header}
        keywords = {form: target_keyword(form) for form in sources_of(message, self.plurals)}
        return {key: texts.get(x, message.strings.get(key, "")) for x, key in keywords.items()}

    def _marking(
        self,
        message: Message,
        by_form: Mapping[str, Translated],
        targets: Mapping[str, str],
        revived: Message | None,
    ) -> Edit:
        previous: dict[str, Segment] = {}
        for form, (keyword, _) in sources_of(message, self.plurals).items():
            if form in by_form and (outdated := by_form[form].outdated) and written(outdated[0]):
                # It must be there, and come first.
                previous.setdefault("msgid", [message.strings["msgid"]])
                previous[keyword] = outdated[0]
        lost = [x for x in revived.targets.values() if x not in targets.values()] if revived else []
        first = message.first_comment or message.first_line
        lines = with_marks(
            self._lines(first, message.first_line - 1),
            by_form,
            {keyword: written(source) for keyword, source in previous.items()},
            [remarks.earlier(message.strings["msgid"], text) for text in lost if text],
        )
        new = "".join(line + self.ending for line in lines)
        return self.starts[first - 1], self.starts[message.first_line - 1], new

    def _new_header(self) -> str:
        return self.ending.join(['msgid ""', *syntax.wrapped("msgstr", self.header), "", ""])

    def _by_name(self, messages: list[Message]) -> dict[str, Message]:
        found: dict[str, Message] = {}
        last_line = 0
        for message in messages:
            place = f"line {message.first_line}"
            if message.first_line <= last_line or not message.targets:
                cause = "this entry has no msgstr, or shares its line with another: fix it"
                raise self.source.fault(place, cause)
            if twin := found.get(message.name):
                cause = f"this message is also in line {twin.first_line}: merge them with msguniq"
                raise self.source.fault(place, cause)
            if 0 < message.first_comment <= last_line:  # That one follows the last string.
                is_alone = not "".join(self._lines(last_line + 1, message.first_line - 1)).strip()
                message.first_comment = 0 if is_alone else last_line + 1
            found[message.name], last_line = message, message.last_line
        return found

    def _lines(self, first: int, last: int) -> list[str]:
        return [line.rstrip("\r\n") for line in self.lines[first - 1 : last]]

    def _span(self, first: int, last: int) -> tuple[int, int]:
        """Of these lines, without white space at either end."""
        start = self.starts[first - 1]
        text = self.text[start : self.starts[last]]
        return start + len(text) - len(text.lstrip()), start + len(text.rstrip())

    def _replacing(self, first: int, last: int, lines: list[str]) -> Edit:
        end = self.starts[last - 1] + len(self._lines(last, last)[0])
        return self.starts[first - 1], end, self.ending.join(lines)

    def _blank_line_at(self, at: int) -> str:
        return self.ending if self.text.startswith(self.ending, at) else ""
