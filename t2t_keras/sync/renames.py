"""Translated files whose source was renamed or deleted."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.sync.jobs import Files, Job
from t2t_keras.sync.lock import NO_SOURCE, Lock, Section, bytes_at
from t2t_keras.sync.planning import plan_for
from t2t_keras.sync.prose import ProsePlan

LEAST_SHARE = 0.4  # Of their units, for two files to pass for one that was renamed.

log = logging.getLogger(__name__)


def abandoned_jobs(lock: Lock, patterns: Sequence[Files], jobs: Sequence[Job]) -> list[Job]:
    """Those of the lock that these patterns would give, if their sources were there."""
    current, languages = {job.section for job in jobs}, {job.language for job in jobs}
    found = {}
    for section in lock.sections.keys() - current:
        for files in patterns if section.language in languages else ():
            match = files.target.match(section.path)
            source = files.source.path(match.stars, jobs[0].source_lang) if match else "."
            is_ours = Path(section.path).resolve().is_relative_to(Path.cwd().resolve())
            if is_ours and not os.path.exists(source):
                found[section] = Job(source, section.path, jobs[0].source_lang, section.language)
    return sorted(found.values())


class Renames:
    def __init__(self, lock: Lock, jobs: Sequence[Job], abandoned: Sequence[Job]) -> None:
        self.lock = lock
        self._left_behind = [job.section for job in abandoned if os.path.exists(job.target)]
        others = lock.sections.keys() - {job.section for job in jobs}
        self._vanished = sorted(section for section in others if not os.path.exists(section.path))

    def earlier_name(self, job: Job) -> Section | None:
        """Of a target that is new: the file that had most of the same sources or texts."""
        exists, suffix = os.path.exists(job.target), Path(job.target).suffix
        if exists and self.lock.sections.get(job.section):
            return None
        sections = [
            section
            for section in (self._vanished if exists else self._left_behind)
            if section in self.lock.sections
            and (section.language, Path(section.path).suffix) == (job.language, suffix)
        ]
        if not sections:
            return None
        plan = plan_for(job, bytes_at(Path(job.target)), [])

        def likeness(section: Section) -> tuple[float, bool]:
            records = [x for x in self.lock.sections[section] if x.source != NO_SOURCE]
            share = max(
                _share(plan.sources, {record.source for record in records}),
                _share(plan.texts, {record.text for record in records}),
            )
            return share, Path(section.path).name == Path(job.target).name

        best = max(sections, key=likeness)
        # The records of a file of messages do no harm where they do not fit.
        least = 0 if exists and not plan.document.is_prose else LEAST_SHARE
        return best if likeness(best)[0] > least else None

    def rename(self, old: Section, new: Section) -> None:
        """While the file moves, the lock knows it under both names."""
        self.lock.sections[new] = self.lock.sections[old]
        if not os.path.exists(new.path):
            self.lock.save()
            Path(new.path).parent.mkdir(parents=True, exist_ok=True)
            os.rename(old.path, new.path)
            log.info(f"Renamed {old.path} to {new.path}, as its source was.")
        del self.lock.sections[old]


def _share(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def remains_of(job: Job, lock: Lock) -> ProsePlan | None:
    """The plan of a page without its source. Other files may hold comments that nothing knows."""
    try:
        source = job.to_translate(job.target, b"")
        data = bytes_at(Path(job.target))
        is_page = source.is_prose and source.outline
        return ProsePlan(job, data, lock.sections[job.section], source) if is_page else None
    except UserError:
        return None
