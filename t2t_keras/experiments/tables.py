"""The tables of a comparison. Every cell is plain text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.config.tasks import TASKS, label
from t2t_keras.evaluation.metrics import bootstrap, measure
from t2t_keras.evaluation.sentences import looping_percent
from t2t_keras.experiments.compared import Run
from t2t_keras.experiments.systems import System
from t2t_keras.storage.runs import Outputs

LENGTHS = ((1, 10), (11, 20), (21, 30), (31, 40), (41, math.inf))  # Of the source, in words.
SAMPLES = 8


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def score_label(runs: Sequence[Run]) -> str:
    return label(runs[0].metric)


def summary(runs: Sequence[Run], has_seeds: bool = False) -> Table:
    """Where some systems have several seeds, `over_seeds` tests them and no run is tested."""
    scores, changed = _scores(runs), any(run.info.changes for run in runs)
    rows = [
        {
            "run": run.name,
            "settings that differ from the first": _differences(run, runs[0]),
            **({"changes on resuming": "; ".join(map(str, run.info.changes))} if changed else {}),
            "parameters": f"{run.info.count_parameters():,}",
            "steps": _shown(run.last("step"), ",.0f"),
            "minutes": _shown((run.last("seconds") or 0) / 60, ",.1f"),
            "FLOPs": _shown(run.last("flops"), ".2e"),
            "training loss": _shown(run.last("loss"), ".3f"),
            "dev perplexity": _shown(run.last("dev_perplexity"), ".2f"),
            "test loss": _shown(run.test_loss, ".3f"),
        }
        | scores.get(run.name, {score_label(runs): "has not ended"})
        for run in runs
    ]
    for row in rows if has_seeds else ():
        row.pop("p", None)
    return _table(rows)


def over_seeds(systems: Sequence[System]) -> Table:
    """Each system's mean and deviation, and its gain over the first system."""
    rows = []
    for system in systems:
        row = {"system": system.name, "seeds": ", ".join(map(str, system.seeds))}
        for name in system.scores:
            row[label(name)] = f"{system.mean(name):.2f}"
            if (deviation := system.deviation(name)) is not None:
                row[label(name)] += f" ± {deviation:.2f}"
        if system is not systems[0]:
            for name, test in system.against(systems[0]).items():
                row[f"{label(name)} against {systems[0].name}"] = _gain(*test)
        rows.append(row)
    return _table(rows)


def every_two(systems: Sequence[System]) -> Table:
    """The gain in the main score of each row's system over each column's."""
    score = systems[0].runs[0].metric
    rows = [
        {"system": system.name}
        | {f"against {other.name}": _gain(*system.against(other)[score]) for other in systems[:n]}
        for n, system in enumerate(systems[1:], 1)
    ]
    return _table(rows)


def _gain(difference: float, p_value: float | None) -> str:
    """In words, as a Markdown table would escape the signs."""
    gain = f"{abs(difference):.2f} {'lower' if difference < 0 else 'higher'}"
    if p_value is None:
        return gain
    return f"{gain} (p under 0.001)" if p_value < 0.001 else f"{gain} (p = {p_value:.3f})"


def _table(rows: Sequence[dict[str, str]]) -> Table:
    header = list(dict.fromkeys(name for row in rows for name in row))
    return Table(header, [[row.get(name, "") for name in header] for row in rows])


def by_length(runs: Sequence[Run]) -> Table:
    tested = [(run, run.tested) for run in runs if run.tested]
    words = [len(source.split()) for source in tested[0][1].sources]
    groups = {}
    for low, high in LENGTHS:
        if lines := [line for line, count in enumerate(words) if low <= count <= high]:
            span = f"{low} to {high}" if high < math.inf else f"{low} or more"
            groups[f"{span} ({len(lines):,})"] = lines
    rows = [
        [run.name, *(f"{_score(run, outputs, lines):.1f}" for lines in groups.values())]
        for run, outputs in tested
    ]
    return Table(["source words (sentences)", *groups], rows)


def samples(runs: Sequence[Run]) -> list[Table]:
    """Evenly spaced over the test set, and so chosen without a look at the output."""
    tested = {run.name: run.tested for run in runs if run.tested}
    sources, references, _ = next(iter(tested.values()))
    return [
        Table(
            ["source", sources[line]],
            [["reference", references[line]]]
            + [[name, each.outputs[line]] for name, each in tested.items()],
        )
        for line in range(0, len(sources), math.ceil(len(sources) / SAMPLES))
    ]


def _scores(runs: Sequence[Run]) -> dict[str, dict[str, str]]:
    tested = [(run, run.tested) for run in runs if run.tested]
    if not tested:
        return {}
    info, references = runs[0].info.model_info(0), tested[0][1].references
    if not TASKS[info.task].target_is_text:
        return {run.name: {score_label(runs): f"{_score(run, each):.2f}"} for run, each in tested}
    tests = bootstrap(
        runs[0].metric, [each.outputs for _, each in tested], references, info.target_lang
    )
    return {
        run.name: {
            score_label(runs): f"{_score(run, each):.2f} ± {test.margin:.2f}",
            "p": _shown(test.p_value, ".3f"),
            "looping": f"{looping_percent(each.outputs):.1f}%",
        }
        for (run, each), test in zip(tested, tests, strict=True)
    }


def _score(run: Run, tested: Outputs, lines: Sequence[int] = ()) -> float:
    lines = lines or range(len(tested.outputs))
    outputs, references = (
        [texts[n] for n in lines] for texts in (tested.outputs, tested.references)
    )
    return measure(run.metric, outputs, references, run.info.model_info(0).target_lang)


def _differences(run: Run, first: Run) -> str:
    return ", ".join(
        f"{name}={' '.join(value) if isinstance(value, tuple) else _shown(value, '')}"
        for name, value in run.settings_unlike(first).items()
    )


def _shown(value: object, style: str) -> str:
    return "" if value is None else format(value, style)
