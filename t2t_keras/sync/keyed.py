"""Messages in a file of one language, which their keys match to those of the source."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, State, Unit
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.lock import NO_SOURCE, Author, Record, digest
from t2t_keras.sync.messages import by_name, message_of, name_of, standing, written_whole
from t2t_keras.sync.plan import (
    Draft,
    Finding,
    Need,
    Outcome,
    Plan,
    Unreviewed,
    label_of,
    outline_of,
)
from t2t_keras.sync.reuse import Known, source_digest
from t2t_keras.sync.splicing import Insertion, Removal, units_in
from t2t_keras.text.segments import written


class KeyedPlan(Plan):
    def __init__(
        self, job: Job, data: bytes | None, records: Sequence[Record], source: Document
    ) -> None:
        super().__init__(job, data)
        self.document, self._earlier = source, by_name(records)
        self._target = job.translated(data) if data and data.strip() else None
        self._names = list(map(name_of, source.units))
        self._sources = dict(zip(self._names, map(source_digest, source.units), strict=True))
        self.sources = set(self._sources.values())
        self._found = _named(self._target)
        self._texts = {name: _text_digest(unit) for name, unit in self._found.items()}
        self.texts = set(self._texts.values())
        self._standing: dict[str, Record] = {}
        self._copies: list[int] = []  # Units that need no translation.
        self._gone: set[str] = set()
        self._other_shapes = self._judge_the_rest()
        for index, (name, unit) in enumerate(zip(self._names, source.units, strict=True)):
            self._judge(index, name, unit)
        self.records = list(self._standing.values())

    def _judge_the_rest(self) -> set[tuple[str, str]]:
        """The target's units that the source lacks.

        It gives the messages that a person has made plain where the source has plurals, or the
        other way round.
        """
        is_plural = {message_of(unit): bool(unit.plural_form) for unit in self.document.units}
        other_shapes = set()
        for name, own in self._found.items():
            if name in self._sources:
                continue
            record = standing(self._earlier.get(name, ()), name, NO_SOURCE, self._texts[name])
            has_other_shape = is_plural.get(message_of(own)) == (not own.plural_form)
            if not record.is_persons:
                self._gone.add(name)
                self.findings.append(Finding(Need.GONE, _place(own)))
            elif has_other_shape:
                other_shapes.add(message_of(own))
                if record.source != NO_SOURCE:
                    self.findings.append(Finding(Need.OUTDATED, _place(own)))
            if record.is_persons and record.source == NO_SOURCE and name in self._earlier:
                # A correction under a key that has gone may still be wanted under a new one.
                record = record._replace(source=self._earlier[name][0].source)
            if record.source != NO_SOURCE:
                self._standing[name] = record
            if record.is_persons and record.source != NO_SOURCE:
                known = Known(record.source, own.plural_form, own.context, own.source, True)
                self.known.append(known)
        return other_shapes

    def _judge(self, index: int, name: str, unit: Unit) -> None:
        own, source = self._found.get(name), self._sources[name]
        is_blank, is_locked = not written(unit.source).strip(), unit.state is State.LOCKED
        is_omitted = is_locked and not self.document.needs_locked
        work = self._copies if is_blank or is_locked else self.wanted
        if own is None or not is_blank and not written(own.source):
            if message_of(unit) in self._other_shapes:
                self.kept += 1
            elif not is_omitted:
                work.append(index)
                self.findings.append(Finding(Need.MISSING, label_of(unit)))
            return
        record = standing(self._earlier.get(name, ()), name, source, self._texts[name])
        self._standing[name] = record
        is_copy = written(own.source) == written(unit.source)
        if is_omitted:
            if not record.is_persons and not is_copy:
                work.append(index)
                self._gone.add(name)  # But an array keeps its items.
                self.findings.append(Finding(Need.CHANGED, _place(own)))
        elif record.source == source and record.author is not Author.REDO:
            self.kept += 1
            if record.is_persons and not is_copy:
                self.known.append(Known(source, unit.plural_form, unit.context, own.source))
                self.pairs.append((unit, own.source))
            elif record.author is Author.MACHINE and not is_locked:
                self.unreviewed.append(Unreviewed(index, own.place, written(own.source)))
        elif record.is_persons:
            self.findings.append(Finding(Need.OUTDATED, _place(own)))
            if record.source != source_digest(own):  # Its source may have moved, as in an array.
                self.known.append(Known(record.source, own.plural_form, own.context, own.source))
        else:
            work.append(index)
            self.findings.append(Finding(Need.CHANGED, _place(own)))

    def approved(self) -> Outcome:
        records = []
        for record in self.records:
            source = self._sources.get(record.name)
            if record.is_persons and source is None:
                continue
            is_current = record.source == source and record.author is not Author.REDO
            if source and (record.is_persons or is_current):
                record = record._replace(author=Author.PERSON, source=source)
            records.append(record)
        return Outcome(self.data, records, set())

    def outcome(self, drafts: Mapping[int, Draft]) -> Outcome:
        data, done = written_whole(self.document, self.wanted, drafts)
        fresh = self.job.translated(data)
        new = _named(fresh)
        authors = {self._names[index]: drafts[index].author for index in done}
        # Half a message, such as its format without its plural forms, would break a program.
        units = self.document.units
        unfinished = {units[index].key for index in self.wanted if index not in done}
        copies = (index for index in self._copies if units[index].key not in unfinished)
        authors |= {self._names[index]: Author.MACHINE for index in copies}
        wanted = {index for index, name in enumerate(new) if name in authors}
        outline = outline_of(fresh)
        if self._target is None:
            if not wanted:
                return Outcome(self.data, [], set())
            unwanted = set(range(len(new))) - wanted
            data = self.job.encoded(Removal(outline, unwanted).text(outline), data)
            results = _named(self.job.translated(data))
        else:
            data, results = self._spliced(self._target, outline, wanted, new)
        # An entry is not put in where that would take the place of a person's.
        arrived = {name for name, unit in results.items() if _is_same(unit, new.get(name))}
        records = []
        for name, unit in results.items():
            # An item that stays only to keep the places in its array is nobody's to remove.
            record = None if name in self._gone else self._standing.get(name)
            if name in arrived and (name in authors or name not in self._found):
                # One with no author came along untranslated, as an item of an array does.
                author = authors.get(name, Author.REDO)
                record = Record(name, author, self._sources.get(name, NO_SOURCE), "")
            records += [record._replace(text=_text_digest(unit))] if record else []
        done |= set(self._copies)
        return Outcome(data, records, {index for index in done if self._names[index] in arrived})

    def _spliced(
        self, target: Document, fresh: Outline, wanted: set[int], new: Mapping[str, Unit]
    ) -> tuple[bytes, dict[str, Unit]]:
        outline = outline_of(target)
        changing = {self._names[index] for index in [*self.wanted, *self._copies]} | self._gone
        replaceable = {index for index, name in enumerate(self._found) if name in changing}
        for reindents in (True, False):
            text = Insertion(outline, fresh, wanted, replaceable, reindents=reindents).text()
            data = self.encoded(text, outline.text)
            try:
                data, result = self._without_gone(data, fresh)
            except UserError:
                continue
            results = _named(result)
            is_whole = len(result.left_out) >= len(target.left_out)
            if is_whole and self._is_as_meant(results, new, changing):
                return data, results
        raise self.not_as_meant()

    def _without_gone(self, data: bytes, fresh: Outline) -> tuple[bytes, Document]:
        document = self.job.translated(data)
        if not self._gone:
            return data, document
        units, outline = document.units, outline_of(document)

        def is_note(entry: Entry) -> bool:
            """Whether its comment is the machine's: the source's, or one that its digest covers."""
            comment = outline.text[entry.comment_start : entry.start].strip()
            notes = (re.findall(r"\w+", units[index].note) for index in units_in(entry))
            return re.findall(r"\w+", comment) in notes or comment in fresh.text

        gone = {index for index, unit in enumerate(units) if name_of(unit) in self._gone}
        data = self.job.encoded(Removal(outline, gone, is_note).text(fresh), data)
        return data, self.job.translated(data)

    def _is_as_meant(
        self, results: Mapping[str, Unit], new: Mapping[str, Unit], changing: set[str]
    ) -> bool:
        # A lone plural form gets another name when its siblings arrive.
        kept = (
            x for name, x in self._found.items() if name not in changing and name not in results
        )
        renamed = Counter(written(unit.source) for unit in kept)
        for name, result in results.items():
            old, text = self._found.get(name), written(result.source)
            if old is None and renamed[text]:
                renamed[text] -= 1
                continue
            may_be_new = old is None or name in changing
            if not (_is_same(result, old) or may_be_new and _is_same(result, new.get(name))):
                return False
        return not renamed.total()


def _named(document: Document | None) -> dict[str, Unit]:
    return {name_of(unit): unit for unit in document.units} if document else {}


def _text_digest(unit: Unit) -> str:
    """With its note, since a comment that a person adds is their text too."""
    return digest(f"{written(unit.source)}\0{unit.note}")


def _is_same(one: Unit | None, other: Unit | None) -> bool:
    if not one or not other:
        return False
    return written(one.source).splitlines() == written(other.source).splitlines()


def _place(unit: Unit) -> str:
    return f"{unit.place}, {label_of(unit)}"
