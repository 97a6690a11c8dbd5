"""The review of all machine text in a project, whichever run wrote it."""

import json
import re
from pathlib import Path

import msgspec

from t2t_keras.base.files import write_json
from t2t_keras.base.progress import with_progress
from t2t_keras.formats.document import Unit
from t2t_keras.sync.lock import bytes_at, digest
from t2t_keras.sync.models import Translators
from t2t_keras.sync.plan import Plan
from t2t_keras.sync.updating import Update
from t2t_keras.text.likeness import likeness
from t2t_keras.text.segments import written
from t2t_keras.translation.files import details_of, translate_units
from t2t_keras.translation.report import Details


class Review:
    """A confidence comes from translating. It is cached, or the text is translated again."""

    def __init__(self, cache: Path) -> None:
        self.rows: list[Details] = []
        self._cache, self._used = cache, dict[str, Details]()
        try:
            self._judged = msgspec.json.decode(bytes_at(cache) or b"{}", type=dict[str, Details])
        except msgspec.DecodeError:
            self._judged = {}

    def note(self, update: Update) -> None:
        for index in update.drafts.keys() - update.reused:
            unit = update.plan.document.units[index]
            details = details_of("", unit, update.drafts[index].translated)
            self._judged[_key(update.plan.job.language, unit, details.translation)] = details

    def add(self, plan: Plan, translator: Translators) -> None:
        job, document = plan.job, plan.document
        keys = [_key(job.language, document.units[x.unit], x.text) for x in plan.unreviewed]
        new = {
            key: x for key, x in zip(keys, plan.unreviewed, strict=True) if key not in self._judged
        }
        if new:
            units = [document.units[each.unit] for each in new.values()]
            results = translate_units(
                translator(job.language), units, document.is_prose, document.units
            )
            shown = with_progress(results, f"Judging {job.target}", len(units), "segments")
            for (key, old), unit, translated in zip(new.items(), units, shown, strict=True):
                self._judged[key] = _of_earlier(old.text, details_of("", unit, translated))
        for key, (_, place, text) in zip(keys, plan.unreviewed, strict=True):
            self._used[key] = details = self._judged[key]
            if details.origin != "source":
                self.rows.append(details._replace(place=f"{job.target}, {place}", translation=text))

    def save(self) -> None:
        write_json(self._cache, self._used)


def _of_earlier(text: str, today: Details) -> Details:
    """Today's confidence holds for an earlier text as far as the two agree."""
    if _letters(text) == _letters(today.translation):
        return today
    return today._replace(
        confidence=today.confidence * likeness(text, today.translation),
        doubts=(f"--refresh would write: {today.translation}", *today.doubts),
    )


def _key(language: str, unit: Unit, text: str) -> str:
    return digest(json.dumps([language, unit.sense, written(unit.source), _letters(text)]))


def _letters(text: str) -> str:
    """A format may spell signs and spaces in its own way."""
    return re.sub(r"\W", "", text)
