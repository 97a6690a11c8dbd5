"""Each JSON file of a run and of an export, cut, emptied and edited by hand."""

import json
import shutil
from pathlib import Path

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.storage.exports import read_info
from t2t_keras.storage.runs import Outputs, RunFolder
from t2t_keras.training.state import State

RUN = RunFolder("run")
READERS = {
    "run/config.json": RUN.info,
    "run/final/*/config.json": RUN.trained_model,
    "run/final/*/result.json": RUN.result,
    "run/final/*/test_outputs.json": RUN.outputs,
    "run/checkpoints/*/state.json": lambda: RUN.checkpoints.newest(state_kind=State),
    "export/1/assets.extra/config.json": lambda: read_info(Path("export/1")),
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "format_1.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    RUN.checkpoints.keep_only(set(RUN.checkpoints.steps()[-1:]))
    RUN.write_outputs(Outputs(["a"], ["b"], ["c"]))


def with_each_value_spoilt(content):
    for key, value in content.items():
        yield content | {key: [[]]}
        if isinstance(value, dict) and key != "asked":
            yield from (content | {key: each} for each in with_each_value_spoilt(value))


def assert_named(path, read):
    with pytest.raises(UserError) as raised:
        read()
    assert str(path) in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize("pattern", READERS)
def test_a_damaged_file_gets_one_line_that_names_it(pattern):
    (path,) = Path().glob(pattern)
    whole = path.read_bytes()
    READERS[pattern]()
    edits = (json.dumps(each).encode() for each in with_each_value_spoilt(json.loads(whole)))
    for text in (b"", whole[:-20], b"\xff\x00\xfe", b"[]", b"{}", b"null", b"[" * 10**5, *edits):
        path.write_bytes(text)
        assert_named(path, READERS[pattern])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"beam_size"', '"beam_sise"', "beam_sise"),
        ('"beam_size": ', '"beam_size": -', "--beam_size=-"),
        ('"max_length": ', '"max_length": -', "--max_length=-"),
        ('"pad_id": 0', '"pad_id": 9999', "pad_id"),
        ('"max_length"', '"task": "poetry", "max_length"', "poetry"),
        ('"max_length"', '"step"', "max_length"),
    ],
)
def test_a_command_names_the_file_and_the_wrong_edit(cli, old, new, cause):
    path = Path("export/1/assets.extra/config.json")
    path.write_text(path.read_text().replace(old, new))
    outcome = cli("export", "--model_dir=export")
    assert outcome.status == 2 and outcome.err.count("\n") == 1
    assert str(path) in outcome.err and cause in outcome.err


@pytest.mark.parametrize("row", ["{", "3", '{"loss": 1}', '{"step": 1, "loss": "low"}'])
def test_a_damaged_row_of_metrics_names_its_file(row):
    RUN.metrics.write_text(row + "\n")
    assert_named(RUN.metrics, RUN.metric_rows)
