"""The plan that fits a file's format."""

from collections.abc import Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document
from t2t_keras.sync.bilingual import BilingualPlan
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.keyed import KeyedPlan
from t2t_keras.sync.lock import Record
from t2t_keras.sync.plan import Plan
from t2t_keras.sync.prose import ProsePlan
from t2t_keras.sync.whole import WholePlan


def plan_for(job: Job, data: bytes | None, records: Sequence[Record]) -> Plan:
    """`data` is the target, if there is one."""
    has_target = bool(data and data.strip())
    if job.has_one_pattern and has_target:
        return BilingualPlan(job, data, records, _bilingual(job, job.target, data), None)
    source = job.read_source()
    if source.is_bilingual or job.has_one_pattern:
        own = _bilingual(job, job.target, data) if has_target else None
        return BilingualPlan(job, data, records, own, _required(source, job.source))
    if not source.outline:
        return WholePlan(job, data, records, source)
    return (ProsePlan if source.is_prose else KeyedPlan)(job, data, records, source)


def _bilingual(job: Job, path: str, data: bytes | None) -> Document:
    return _required(job.to_translate(path, data), path)


def _required(document: Document, path: str) -> Document:
    if not document.is_bilingual:
        raise UserError(f"{path} holds one language: give --files=SOURCE,TARGET for it.")
    return document
