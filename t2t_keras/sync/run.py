"""One run: look at every file, and then bring each up to date in its turn."""

import contextlib
import functools
import itertools
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cache_root, refuse_url, remove
from t2t_keras.base.progress import with_progress
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.sync import SyncConfig
from t2t_keras.engines.choice import with_settings
from t2t_keras.formats.document import Unit
from t2t_keras.sync import renames
from t2t_keras.sync.jobs import Files, Job, find_jobs
from t2t_keras.sync.lock import NO_SOURCE, Author, Lock, bytes_at, digest, staged
from t2t_keras.sync.models import Model, Models
from t2t_keras.sync.patterns import Pattern, relative
from t2t_keras.sync.plan import Draft, Finding, Need, Plan
from t2t_keras.sync.planning import plan_for
from t2t_keras.sync.reuse import Known, Matches, as_message
from t2t_keras.sync.reviewing import Review
from t2t_keras.sync.settled import Settled
from t2t_keras.sync.spelling import tags_of
from t2t_keras.sync.summary import Summary
from t2t_keras.sync.updating import Update
from t2t_keras.text.segments import Segment, Translated
from t2t_keras.translation.files import name_in_memory
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.protected import ProtectedTranslator
from t2t_keras.translation.review import check_review, write_review
from t2t_keras.translation.translator import Translator

log = logging.getLogger(__name__)


def sync(model_dir: Model | Sequence[Model] = (), **options: Any) -> Summary:
    """Bring the project in the current folder up to date. The options are the command's flags.

    A model may also be a `Translator`.
    """
    decoding = {name: options.pop(name) for name in DecodingConfig().to_dict() if name in options}
    for name in options.keys() - SyncConfig().to_dict().keys():
        raise UserError(f"There is no option {name}: see docs/sync.md.")
    paths = {name: os.fspath(x) for name, x in options.items() if isinstance(x, os.PathLike)}
    config = SyncConfig(**options | paths)
    models = [model_dir] if isinstance(model_dir, Model) else model_dir
    return run(config, Models(config, models, lambda x: Translator(with_settings(x, **decoding))))


def run(config: SyncConfig, models: Models) -> Summary:
    for name in ("files", "target_lang"):
        if not any(getattr(config, name)):
            raise UserError(f"--{name} is missing: add it, or see --help.")
    refuse_url("lock_file", config.lock_file)
    source_lang, languages = tags_of(config)
    patterns, lock_path = list(map(Files, config.files)), Path(config.lock_file).expanduser()
    cache = cache_root() / "sync" / digest(str(Path.cwd().resolve()))
    with contextlib.nullcontext() if config.check else _alone(cache.with_suffix(".lock")):
        jobs = find_jobs(patterns, source_lang, languages, [lock_path])
        lock = Lock(lock_path)
        _refuse_machine_memory(config.memory, jobs, lock)
        settled = Settled(cache.with_suffix(".json"), lock)
        review = None
        if config.review and not config.check:  # So that one flagfile serves both.
            own = [Path(name) for job in jobs for name in (job.source, job.target)]
            check_review(Path(config.review).expanduser(), own, [lock_path], config.overwrite)
            review = Review(cache.with_suffix(".review.json"))
        return _Run(config, models, lock, settled, Summary(languages), review).over(jobs, patterns)


def _refuse_machine_memory(memories: Sequence[str], jobs: Sequence[Job], lock: Lock) -> None:
    """Read as two keyed files, the machine's text would pass for a person's."""
    paths = {job.target for job in jobs}
    for section, records in lock.sections.items():
        if not all(record.is_persons for record in records):
            paths.add(section.path)
    for name in memories:
        _, comma, target = name.rpartition(",")
        if comma and target and any(map(Pattern(relative(target)).match, paths)):
            raise UserError(
                f"--memory={name} is a file that sync writes: remove it from --memory, as sync "
                "already uses people's translations in --files."
            )


@contextlib.contextmanager
def _alone(path: Path) -> Iterator[None]:
    """A second run in the same project waits for the first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mutex = filelock.FileLock(path)
    try:
        mutex.acquire(timeout=0)
    except filelock.Timeout:
        log.info("Waiting for another sync of this project to end.")
        mutex.acquire()
    try:
        yield
    finally:
        mutex.release()


class _Run:
    def __init__(
        self,
        config: SyncConfig,
        models: Models,
        lock: Lock,
        settled: Settled,
        summary: Summary,
        review: Review | None,
    ) -> None:
        self.config, self.models, self.lock = config, models, lock
        self.settled, self.summary, self.review = settled, summary, review
        self.known: dict[str, list[Known]] = defaultdict(list)  # By language.
        self.pairs: dict[str, list[tuple[Unit, Segment]]] = defaultdict(list)
        self.unread: list[Job] = []
        self.matches, self.memory = functools.cache(self._matches), functools.cache(models.memory)
        self.whole_memory = functools.cache(self._whole_memory)

    def over(self, jobs: Sequence[Job], patterns: Sequence[Files]) -> Summary:
        config = self.config
        if not config.check:
            self._clear_up(jobs)
        abandoned = renames.abandoned_jobs(self.lock, patterns, jobs)
        unmoved = self._follow_renames(jobs, abandoned)
        plans = list(self._plans([job for job in jobs if job not in unmoved]))
        for job in abandoned:
            if job.section in self.lock.sections:
                self._give_up(job)
        if config.refresh:
            plans = [plan for plan in map(self._refreshed, plans) if self._is_busy(plan)]
        self._work(sorted(plans, key=lambda plan: plan.job.language))
        if not config.check:
            self.lock.save()
            self.settled.save()
        if self.review:
            self._write_review(self.review, sorted(jobs, key=lambda job: job.language))
        return self.summary

    def _clear_up(self, jobs: Sequence[Job]) -> None:
        """After a kill. The lock comes first, as a staged file tells it what was written."""
        sections = {*self.lock.interrupted, *self.lock.sections, *(job.section for job in jobs)}
        if self.lock.interrupted:
            self.lock.save()
        for path in [self.lock.path, *(Path(section.path) for section in sections)]:
            if path.resolve().is_relative_to(Path.cwd().resolve()):
                remove(staged(path.resolve()))

    @contextlib.contextmanager
    def _naming_faults(self) -> Iterator[None]:
        """A damaged file holds up no other."""
        try:
            yield
        except UserError as error:
            if str(error) not in self.summary.errors:
                self.summary.errors.append(str(error))

    def _follow_renames(self, jobs: Sequence[Job], abandoned: Sequence[Job]) -> set[Job]:
        """It gives the jobs whose files --check leaves under their old names."""
        moved, unmoved = renames.Renames(self.lock, jobs, abandoned), set()
        for job in jobs:
            with self._naming_faults():
                old = moved.earlier_name(job)
                if old and (os.path.exists(job.target) or not self.config.check):
                    moved.rename(old, job.section)
                elif old:
                    self.summary.add_pending(job._replace(target=old.path), [Finding(Need.RENAMED)])
                    del self.lock.sections[old]
                    unmoved.add(job)
        return unmoved

    def _plan(self, job: Job) -> Plan:
        return plan_for(job, bytes_at(Path(job.target)), self.lock.sections.get(job.section, []))

    def _plans(self, jobs: Sequence[Job]) -> Iterator[Plan]:
        for job in with_progress(jobs, "Reading", len(jobs), "files"):
            with self._naming_faults():
                kept = self.settled.units(job)
                if kept is not None and not (self.config.refresh or self.config.approve):
                    self.summary.counts[job.language]["kept"] += kept
                    self.unread.append(job)
                    continue
                plan = self._approved(self._plan(job)) if self.config.approve else self._plan(job)
                self._learn(plan)
                if self.config.refresh or self._is_busy(plan):
                    yield plan

    def _matches(self, language: str) -> Matches:
        for job in (job for job in self.unread if job.language == language):
            with self._naming_faults():
                self._learn(self._plan(job))
        return Matches(self.known[language], language)

    def _learn(self, plan: Plan) -> None:
        self.known[plan.job.language] += plan.known
        self.pairs[plan.job.language] += plan.pairs

    def _whole_memory(self, language: str) -> Memory:
        """--memory, and then all that people have translated in the project."""
        self.matches(language)  # It reads the files that needed no work.
        given = self.memory(language)
        return given + Memory.of(
            itertools.starmap(as_message, self.pairs[language]), given.direction
        )

    def _translator(self, language: str) -> ProtectedTranslator:
        translator = self.models.translator(language)
        translator.use_memory(self.whole_memory(language), calibrates=bool(self.review))
        return translator

    def _write_review(self, review: Review, jobs: Sequence[Job]) -> None:
        for job in jobs:
            with self._naming_faults():
                review.add(self._plan(job), self._translator)
        review.save()
        write_review(review.rows, Path(self.config.review).expanduser())

    def _approved(self, plan: Plan) -> Plan:
        outcome = Update(plan, self.lock, {}).save(plan.approved())
        changed = set(outcome.records) - set(plan.records)
        self.summary.counts[plan.job.language]["approved"] += len(changed)
        return self._plan(plan.job)

    def _refreshed(self, plan: Plan) -> Plan:
        """The lock says what is to be done again, so a run that is stopped goes on from there."""
        records = []
        for record in plan.records:
            if record.author is Author.MACHINE and record.source != NO_SOURCE:
                record = record._replace(author=Author.REDO)
            if record.author is Author.REUSED:
                has_match = record.source in self.matches(plan.job.language).sources
                record = record._replace(source=digest("")) if has_match else record
            records.append(record)
        if records == plan.records:
            return plan
        self.lock.sections[plan.job.section] = records
        return self._plan(plan.job)

    def _give_up(self, job: Job) -> None:
        """A file whose source has gone is deleted only if all of it is the machine's."""
        if not os.path.exists(job.target) or self.config.approve:
            del self.lock.sections[job.section]
            return
        plan = renames.remains_of(job, self.lock)
        self.known[job.language] += plan.known if plan else []
        if not self.config.check and plan and plan.is_all_gone:
            os.remove(job.target)
            del self.lock.sections[job.section]
            self.summary.counts[job.language]["removed"] += len(plan.findings)
            log.info(f"Deleted {job.target}, as its source has gone.")
        else:
            self.summary.add_pending(job, [Finding(Need.ABANDONED)])

    def _is_busy(self, plan: Plan) -> bool:
        """Whether this run works on the file. If not, it is counted as it is."""
        if plan.has_work and not (self.config.check or self.config.approve):
            return True
        self.summary.counts[plan.job.language]["kept"] += plan.kept
        self.summary.add_pending(plan.job, plan.findings, is_missing=plan.data is None)
        self.lock.sections[plan.job.section] = plan.records
        if not plan.findings:
            self.settled.add(plan.job, plan.data, plan.kept)
        return False

    def _work(self, plans: list[Plan]) -> None:
        for plan in plans:  # A model that is lacking shows before any work.
            if len(self._reused(plan)) < len(plan.wanted):
                self.models.direction(plan.job.language)
        for plan in with_progress(plans, "Syncing", len(plans), "files"):
            with self._naming_faults():
                if bytes_at(Path(plan.job.target)) != plan.data:  # As a file of many languages is.
                    plan = self._plan(plan.job)
                update = Update(plan, self.lock, self._reused(plan))
                outcome, pending = update.run(self._translator), len(self.summary.pending)
                self.summary.add_update(plan, update.drafts, update.reused, outcome.written)
                if self.review:
                    self.review.note(update)
                if len(self.summary.pending) == pending:
                    self.settled.add(plan.job, outcome.data, plan.kept_after(outcome))

    def _reused(self, plan: Plan) -> dict[int, Draft]:
        """The project's own translations come before those of --memory."""
        if not plan.wanted:
            return {}
        drafts, memory = plan.reuse(self.matches(plan.job.language)), self.memory(plan.job.language)
        for index in plan.wanted:
            unit = plan.document.units[index]
            if index not in drafts and (found := memory.find(unit.source, name_in_memory(unit))):
                drafts[index] = Draft(Translated(found))
        return drafts
