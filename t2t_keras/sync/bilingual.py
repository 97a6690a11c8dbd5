"""Messages in a file that holds both languages, and has states for them."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, State, Unit
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.templates import has_remarks
from t2t_keras.sync.guesses import Guesses
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.lock import Author, Record, digest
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
from t2t_keras.sync.reuse import Known, meaning, source_digest
from t2t_keras.sync.splicing import Insertion, Removal
from t2t_keras.text.segments import Segment, Translated, written

Message = tuple[str, str]
Pair = tuple[Segment, Segment]
EDITED_LIKENESS = 0.75  # Of a new message to one that has gone, to pass for an edit of it.


class BilingualPlan(Plan):
    def __init__(
        self,
        job: Job,
        data: bytes | None,
        records: Sequence[Record],
        own: Document | None,
        template: Document | None,
    ) -> None:
        """`own` is the target. With a template, it first gets that one's messages."""
        super().__init__(job, data)
        self._own, self._merged = own, data
        self._standing: dict[str, Record] = {}
        self._outdated: dict[str, Pair | None] = {}  # People's earlier ones, by their names.
        self._found = {name_of(unit): unit for unit in own.units} if own else {}
        self._gone: list[Unit] = []  # People's, which the template lacks.
        self._clues: list[Record] = []  # Of messages that have gone, until their guesses have.
        self._follows_template = template is not None
        if own:
            self._judge_targets(own, records)
        self.records = [*self._standing.values(), *set(self._clues)]
        self.texts = {record.text for record in self.records}
        if template:
            self._merged = self._merge(own, template) if own else template.write({})
        if own and self._merged == data:
            self.document = own
        else:
            self.document = job.to_translate(job.target, self._merged)
        self._names = list(map(name_of, self.document.units))
        in_template = set(map(message_of, template.units)) if template else None
        for index, (name, unit) in enumerate(zip(self._names, self.document.units, strict=True)):
            is_listed = in_template is None or message_of(unit) in in_template
            self._judge(index, name, unit, is_in_use=is_listed and not unit.is_locked_draft)

    def _judge_targets(self, own: Document, records: Sequence[Record]) -> None:
        named, guesses = by_name(records), Guesses(own, records, self.job.kind == "po")
        for name, unit in self._found.items():
            if unit.state is State.EMPTY or not unit.target:
                continue
            earlier = named.get(name, [])
            if unit.state is State.DRAFT and not earlier and (guess := guesses.of(unit)):
                self._outdated |= {name: guess.outdated} if guess.outdated else {}
                self._clues += guess.clues
                continue
            record = standing(earlier, name, source_digest(unit), digest(written(unit.target)))
            self._standing[name] = record._replace(author=_author(record, earlier, unit.is_draft))

    def _merge(self, own: Document, template: Document) -> bytes:
        assert self.data is not None
        ours, theirs = _sources(own), _sources(template)
        persons = {message_of(self._found[x.name]) for x in self._standing.values() if x.is_persons}
        self._gone = [
            x for x in own.units if (key := message_of(x)) in persons and key not in theirs
        ]
        changed = {message for message in theirs if ours.get(message) != theirs[message]}
        if not changed and persons.issuperset(ours.keys() - theirs.keys()):
            return self.data
        outline = outline_of(own)
        persons |= {message_of(self._found[name]) for name in self._outdated}
        persons |= {message_of(own.units[index]) for index in _with_remarks(outline, outline.root)}
        going = ours.keys() - theirs.keys() - persons
        fresh = self.job.to_translate(self.job.target, template.write({}))
        new = outline_of(fresh)
        wanted, replaceable = _indices(fresh, changed), _indices(own, changed - persons)
        for reindents in (True, False):
            text = Insertion(outline, new, wanted, replaceable, "source", reindents).text()
            try:
                data, result = self._without(going, self.encoded(text, outline.text), fresh)
            except UserError:
                continue
            sources = _sources(result)
            is_meant = all(sources[x] in (ours.get(x), theirs.get(x)) for x in sources)
            if is_meant and self._keeps_targets(result, (changed - persons) | going):
                break
        else:
            raise self.not_as_meant()
        for unit in template.units:
            if sources.get(message_of(unit)) != theirs[message_of(unit)]:
                self.findings.append(Finding(Need.OUTDATED, label_of(unit)))
        gone = (unit for unit in own.units if message_of(unit) in going)
        self.findings += [Finding(Need.GONE, label_of(unit)) for unit in gone]
        names = {name_of(unit) for unit in result.units if unit.target}
        self._standing = {name: x for name, x in self._standing.items() if name in names}
        return data

    def _without(self, going: set[Message], data: bytes, fresh: Document) -> tuple[bytes, Document]:
        document = self.job.to_translate(self.job.target, data)
        if not going:
            return data, document
        removal = Removal(outline_of(document), _indices(document, going))
        data = self.job.encoded(removal.text(outline_of(fresh)), data)
        return data, self.job.to_translate(self.job.target, data)

    def _keeps_targets(self, result: Document, changing: set[Message]) -> bool:
        results = {name_of(unit): _translation(unit) for unit in result.units}
        kept = ((x, unit) for x, unit in self._found.items() if message_of(unit) not in changing)
        return all(results.get(name) == _translation(unit) for name, unit in kept)

    def _judge(self, index: int, name: str, unit: Unit, is_in_use: bool) -> None:
        record, source = self._standing.get(name), source_digest(unit)
        self.sources.add(source)
        place = f"{self._found[name].place}, " if name in self._found else ""
        if not record:
            if is_in_use and unit.state is not State.LOCKED and written(unit.source).strip():
                self.wanted.append(index)
                self.findings.append(Finding(Need.MISSING, place + label_of(unit)))
            return
        assert unit.target
        if record.source == source and record.author is not Author.REDO or not is_in_use:
            self.kept += 1
            if record.is_persons and unit.finished:
                known = Known(source, unit.plural_form, unit.context, unit.target, sense=unit.sense)
                self.known.append(known)
                self.pairs.append((unit, unit.target))
            elif record.author is Author.MACHINE and is_in_use:
                own_place = self._found[name].place
                self.unreviewed.append(Unreviewed(index, own_place, written(unit.target)))
            return
        if unit.state is State.LOCKED and not self._follows_template:
            self.findings.append(Finding(Need.OUTDATED, place + label_of(unit)))
            return
        if record.is_persons:
            old = self._found[name]
            is_old = source_digest(old) == record.source
            self._outdated[name] = old.source if is_old else [old.guessed_from], unit.target
        self.wanted.append(index)
        self.findings.append(Finding(Need.CHANGED, place + label_of(unit)))

    def approved(self) -> Outcome:
        if not self._own:
            return Outcome(None, [], set())
        units, records = self._own.units, {record.name: record for record in self.records}
        stale = {message_of(self.document.units[index]) for index in self.wanted}
        marked = {}
        for index, (name, unit) in enumerate(zip(self._found, units, strict=True)):
            if name not in self._standing or message_of(unit) in stale:
                continue
            if unit.target and unit.state is State.DRAFT and records[name].author != Author.PERSON:
                marked[index] = Draft(Translated(unit.target, is_reviewed=True))
            else:
                source = source_digest(unit)
                records[name] = records[name]._replace(author=Author.PERSON, source=source)
        if not marked:
            return Outcome(self.data, list(records.values()), set())
        data, done = written_whole(self._own, marked, marked)
        for name in (name_of(units[index]) for index in done):
            records[name] = records[name]._replace(author=Author.PERSON)
        return Outcome(data, list(records.values()), set())

    def outcome(self, drafts: Mapping[int, Draft]) -> Outcome:
        units = self.document.units
        # A message has one mark for all its forms.
        unmarked = {index for index, draft in drafts.items() if draft.author is Author.REUSED}
        marked = {
            message_of(unit)
            for index, unit in enumerate(units)
            if index not in unmarked and (index in drafts or unit.state is State.DRAFT)
        }
        final = {}
        for index, draft in drafts.items():
            if (name := self._names[index]) not in self._outdated:
                self._outdated[name] = self._earlier_pair(index)
            outdated = self._outdated[name]
            is_reviewed = message_of(units[index]) not in marked
            translated = draft.translated._replace(is_reviewed=is_reviewed, outdated=outdated)
            final[index] = Draft(translated, Author.REUSED if is_reviewed else Author.MACHINE)
        data, done = written_whole(self.document, self.wanted, final)
        clues = set(self._clues if len(done) < len(self.wanted) else ())
        if not done:
            return Outcome(self._merged, [*self._standing.values(), *clues], set())
        results = self.document.read_again(data).units
        touched, records = {message_of(units[index]) for index in done}, dict(self._standing)
        for index, (name, old, new) in enumerate(zip(self._names, units, results, strict=True)):
            (text, state), (old_text, old_state) = _translation(new), _translation(old)
            if index in done:
                records[name] = Record(name, final[index].author, source_digest(new), digest(text))
            elif text != old_text or state != old_state and message_of(old) not in touched:
                raise self.not_as_meant()
        return Outcome(data, [*records.values(), *clues], done)

    def _earlier_pair(self, index: int) -> Pair | None:
        """Where the source is the key, an edited message is a new one beside one that has gone."""
        unit = self.document.units[index]
        if self._names[index] in self._found:
            return None
        gone = {written(x.source): x for x in self._gone if x.plural_form == unit.plural_form}
        for source in difflib.get_close_matches(written(unit.source), gone, 1, EDITED_LIKENESS):
            if source != written(unit.source) and (target := gone[source].target):
                return gone[source].source, target
        return None


def _author(record: Record, earlier: Sequence[Record], is_draft: bool) -> Author:
    """To clear the machine's mark is to approve, and to set one is a person's doing too."""
    if record not in earlier:
        had_our_mark = any(x.author not in (Author.PERSON, Author.REUSED) for x in earlier)
        return Author.EDITOR if is_draft and had_our_mark else Author.PERSON
    is_as_we_left_it = is_draft != (record.author is Author.REUSED)
    return record.author if is_as_we_left_it else Author.PERSON


def _sources(document: Document) -> dict[Message, list[str]]:
    """The words of each message. Of its forms, two plural rules agree only on the last."""
    return {message_of(unit): meaning(unit.source).split() for unit in document.units}


def _with_remarks(outline: Outline, entry: Entry) -> Iterator[int]:
    """The units beside which a translator's comment or earlier translation stands."""
    if entry.units and has_remarks(outline.text[entry.comment_start or entry.start : entry.end]):
        yield from entry.units
    for child in entry.children:
        yield from _with_remarks(outline, child)


def _indices(document: Document, messages: set[Message]) -> set[int]:
    return {index for index, unit in enumerate(document.units) if message_of(unit) in messages}


def _translation(unit: Unit) -> tuple[str, State]:
    return written(unit.target or []), unit.state
