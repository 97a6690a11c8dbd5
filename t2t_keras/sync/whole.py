"""A file with no outline, such as Word's. All of it is the machine's, or all a person's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from t2t_keras.formats.document import Document
from t2t_keras.formats.read_back import written_safely
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.lock import Author, Record, digest
from t2t_keras.sync.messages import standing
from t2t_keras.sync.plan import Draft, Finding, Need, Outcome, Plan, Unreviewed
from t2t_keras.text.segments import written

_NAME = "file"


class WholePlan(Plan):
    def __init__(
        self, job: Job, data: bytes | None, records: Sequence[Record], source: Document
    ) -> None:
        super().__init__(job, data)
        self.document, self._source = source, digest(Path(job.source).read_bytes())
        self.sources = {self._source}
        need = Need.MISSING
        if data:
            record = standing(records, _NAME, self._source, digest(data))
            self.records, self.texts = [record], {record.text}
            if record.source == self._source and record.author is not Author.REDO:
                self.kept = len(source.open_units)
                own = [] if record.is_persons else job.translated(data).units
                if len(own) == len(source.units):
                    self.unreviewed = [
                        Unreviewed(n, own[n].place, written(own[n].source))
                        for n in source.open_units
                    ]
                return
            need = Need.OUTDATED if record.is_persons else Need.CHANGED
        self.findings.append(Finding(need))
        self.wanted = list(source.open_units) if self.has_work else []

    def approved(self) -> Outcome:
        if self.has_work:
            return Outcome(self.data, self.records, set())
        record = self.records[0]._replace(author=Author.PERSON, source=self._source)
        return Outcome(self.data, [record], set())

    def outcome(self, drafts: Mapping[int, Draft]) -> Outcome:
        if len(drafts) < len(self.wanted):
            return Outcome(self.data, self.records, set())
        translations = {index: draft.translated for index, draft in drafts.items()}
        data, left_out = written_safely(self.document, translations)
        record = Record(_NAME, Author.MACHINE, self._source, digest(data))
        return Outcome(data, [record], translations.keys() - set(left_out))
