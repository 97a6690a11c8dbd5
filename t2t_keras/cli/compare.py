"""`compare`"""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import refuse_url
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.options import Options, option
from t2t_keras.experiments.compared import read_runs, retest_runs
from t2t_keras.experiments.report import write_report
from t2t_keras.experiments.systems import as_json, systems_of

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class CompareFlags(Options):
    """Comparing"""

    output: str = option(
        "report.html", "The HTML report to write. Its tables also go to a .md file beside it."
    )
    test_data: tuple[str, ...] = option(
        (), "Translate and score these pairs, in place of the runs' own test set."
    )
    metric: str = option(
        "", "The score to compare by: bleu, chrf, or a --plugin's. By default the first run's."
    )
    json: bool = option(
        False, "Print the scores and significance tests as JSON, in place of tables."
    )


FLAGS = group(CompareFlags) | group(ReadConfig) | PLUGIN_FLAGS
ARGUMENTS = "RUN..."


def run(given: Given) -> None:
    flags = given.build(CompareFlags)
    refuse_url("output", flags.output)
    output = Path(flags.output).expanduser()
    if output.suffix.lower() != ".html":
        raise UserError(f"--output={output} is not allowed: end it in .html.")

    if flags.test_data:
        import_tensorflow_quietly()
        runs = retest_runs(given.arguments, flags.test_data, given.of(ReadConfig), flags.metric)
    else:
        runs = read_runs(given.arguments, flags.metric)
    systems = systems_of(runs)
    markdown = write_report(runs, systems, output)
    print(json.dumps(as_json(systems)) if flags.json else markdown)
    log.info(f"Wrote {output} and {output.with_suffix('.md')}.")
