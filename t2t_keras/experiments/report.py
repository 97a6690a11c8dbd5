"""A comparison of runs, as one self-contained page and a Markdown table."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from matplotlib import colormaps
from matplotlib.lines import Line2D

from t2t_keras.base.figures import new_figure, to_svg
from t2t_keras.base.files import atomic, refuse_url
from t2t_keras.base.markup import html_page, html_table, markdown_table, printable
from t2t_keras.config.tasks import TASKS
from t2t_keras.experiments import tables
from t2t_keras.experiments.compared import Run
from t2t_keras.experiments.systems import System

DASHES = ("solid", "dashed", "dotted", "dashdot")
LEGEND_COLUMNS = 4
NOTES = (
    "<p>The training loss is label-smoothed and the test loss is not. Both, like perplexity, are "
    "per token, so they compare only under one vocabulary. Minutes include compiling and "
    "validation. FLOPs count the matrix products of training, without padding.</p>"
)
SCORE_NOTES = (
    "<p>BLEU and chrF are sacreBLEU's. A score has its 95% confidence interval, and a run's p is "
    "the paired bootstrap against the first run that has ended. Both show the noise of the test "
    "set, and not that of the seed. An output loops if it has a trigram of words three times or "
    "more.</p>"
)
SEED_NOTES = (
    "<p>A system is the runs that differ only in their seed. Its scores are their mean ± their "
    "standard deviation. p is from a two-sided t-test that counts the variance over seeds and "
    "that over test sentences. It is not corrected for the number of comparisons.</p>"
)


def write_report(runs: Sequence[Run], systems: Sequence[System], path: Path) -> str:
    """Write the page, and beside it the Markdown tables, which are also returned."""
    refuse_url("output", path)
    has_seeds = any(len(system.runs) > 1 for system in systems)
    summary, label = tables.summary(runs, has_seeds), tables.score_label(runs)
    blocks = [html_table(*summary), NOTES]
    if TASKS[runs[0].info.settings.data.task].target_is_text:
        blocks.append(SCORE_NOTES)
    markdown = markdown_table(*summary)
    if has_seeds:
        over_seeds = tables.over_seeds(systems)
        markdown += "\n\n" + markdown_table(*over_seeds)
        blocks += ["<h2>Systems</h2>", html_table(*over_seeds), SEED_NOTES]
        if len(systems) > 2:
            blocks += [
                f"<h2>Differences in {escape(label)}</h2>",
                html_table(*tables.every_two(systems)),
            ]
    blocks += ["<h2>Learning curves</h2>", f'<div class="fitted">{_curves(runs)}</div>']
    if any(run.tested for run in runs):
        blocks += [
            f"<h2>{escape(label)} by sentence length</h2>",
            html_table(*tables.by_length(runs)),
        ]
        blocks += ["<h2>Samples</h2>", *(html_table(*sample) for sample in tables.samples(runs))]
    for file, text in (
        (path, html_page("Runs", blocks)),
        (path.with_suffix(".md"), markdown + "\n"),
    ):
        with atomic(file) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")
    return markdown


def _curves(runs: Sequence[Run]) -> str:
    score = runs[0].metric
    titles = {
        "loss": "training loss",
        "dev_perplexity": "dev perplexity",
        f"dev_{score}": f"dev {tables.score_label(runs)}, greedy",
    }
    legend_rows = -(-len(runs) // LEGEND_COLUMNS)
    with new_figure(13, 4.2 + legend_rows / 4, layout="constrained") as figure:
        for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
            lines: list[Line2D] = []
            for number, run in enumerate(runs):
                color, dashes = colormaps["tab10"](number % 10), DASHES[number // 10 % len(DASHES)]
                marker = "" if key == "loss" else "."
                lines += axes.plot(*run.curve(key), color=color, linestyle=dashes, marker=marker)
            axes.set(title=title, xlabel="step")
            axes.grid(alpha=0.3)
        names = [printable(run.name) for run in runs]
        figure.legend(lines, names, loc="outside lower center", ncols=LEGEND_COLUMNS, frameon=False)
    return to_svg(figure)
