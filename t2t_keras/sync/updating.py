"""One file is translated and saved, and saved on the way too, so that a stop loses little."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import with_progress
from t2t_keras.sync.lock import Lock
from t2t_keras.sync.models import Translators
from t2t_keras.sync.plan import Draft, Outcome, Plan
from t2t_keras.text.segments import Translated
from t2t_keras.translation.files import translate_units

SECONDS_BETWEEN_SAVES = 20


class Update:
    def __init__(self, plan: Plan, lock: Lock, reused: dict[int, Draft]) -> None:
        self.plan, self.lock, self.reused = plan, lock, reused
        self.drafts, self._on_disk = dict(reused), plan.data

    def run(self, translator: Translators) -> Outcome:
        indices = [index for index in self.plan.wanted if index not in self.drafts]
        saved_at = time.monotonic()
        try:
            for index, translated in zip(
                indices, self._translated(indices, translator), strict=True
            ):
                self.drafts[index] = Draft(translated)
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    self.save(self.plan.outcome(self.drafts))
                    saved_at = time.monotonic()
        except KeyboardInterrupt:
            with contextlib.suppress(UserError):
                if len(self.drafts) > len(self.reused):
                    self.save(self.plan.outcome(self.drafts))
            raise
        return self.save(self.plan.outcome(self.drafts))

    def save(self, outcome: Outcome) -> Outcome:
        section = self.plan.job.section
        if outcome.data is None or outcome.data == self._on_disk:
            self.lock.sections[section] = outcome.records
            if self.drafts:  # They came out as before, and that is work done too.
                self.lock.save()
        else:
            self.lock.save_with(section, outcome.records, self._on_disk, outcome.data)
            self._on_disk = outcome.data
        return outcome

    def _translated(self, indices: Sequence[int], translator: Translators) -> Iterator[Translated]:
        if not indices:
            return iter(())
        job, document = self.plan.job, self.plan.document
        units = [document.units[index] for index in indices]
        results = translate_units(
            translator(job.language), units, document.is_prose, among=document.units
        )
        return with_progress(results, job.target, len(units), "segments")
