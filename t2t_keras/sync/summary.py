"""What a run did and what it found."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from t2t_keras.sync.jobs import Job
from t2t_keras.sync.plan import Draft, Finding, Need, Plan, label_of
from t2t_keras.translation.report import Report

COLUMNS = ("kept", "reused", "translated", "out of date", "flagged")
RARE_COLUMNS = ("missing", "removed", "approved")  # Shown where they are not all 0.


class Summary:
    def __init__(self, languages: Iterable[str]) -> None:
        self.counts = {language: Counter[str]() for language in languages}  # By column.
        self.pending: list[str] = []  # What is still missing or out of date.
        self.errors: list[str] = []  # Of files that were left alone.
        self.flags = Report()
        self._sources: set[str] = set()  # What each leaves out is named once.

    @property
    def is_up_to_date(self) -> bool:
        return not self.pending and not self.errors

    def add_pending(self, job: Job, findings: Iterable[Finding], is_missing: bool = False) -> None:
        """A file that `is_missing` is named once, and not for each of its units."""
        name = job.target
        if job.source == job.target and job.language not in job.target:
            name += f" ({job.language})"
        lines = []
        for need, place in findings:
            column = "missing" if need in (Need.MISSING, Need.LEFT_OUT) else "out of date"
            self.counts[job.language][column] += 1
            lines.append(f"{name}{', ' if place else ''}{place}: {need.value}.")
        self.pending += [f"{name}: missing."] if is_missing and lines else lines

    def add_update(
        self, plan: Plan, drafts: Mapping[int, Draft], reused: Collection[int], written: set[int]
    ) -> None:
        job, counts = plan.job, self.counts[plan.job.language]
        counts["kept"] += plan.kept
        counts["reused"] += plan.copied + len(written.intersection(reused))
        counts["translated"] += len(written.difference(reused))
        counts["removed"] += sum(finding.need is Need.GONE for finding in plan.findings)
        findings = [finding for finding in plan.findings if finding.need.is_for_a_person]
        for index, draft in sorted(drafts.items()):
            if index not in written:
                findings.append(Finding(Need.LEFT_OUT, label_of(plan.document.units[index])))
            elif flags := draft.translated.flags:
                counts["flagged"] += 1
                self.flags.add(f"{job.target} {label_of(plan.document.units[index])}", flags)
        for place, reason in plan.document.left_out if job.source not in self._sources else ():
            self.flags.leave_out(f"{job.source} {place}", reason)
        self._sources.add(job.source)
        self.add_pending(job, findings)

    def table(self) -> str:
        rare = (name for name in RARE_COLUMNS if any(row[name] for row in self.counts.values()))
        columns = [*COLUMNS, *rare]
        rows = [["language", *columns]]
        for language, counts in self.counts.items():
            rows.append([language, *(f"{counts[name]:,}" for name in columns)])
        first, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
        return "\n".join(
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows
        )
