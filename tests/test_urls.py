from pathlib import Path

import pytest

import t2t_keras
from t2t_keras.base.errors import UserError
from t2t_keras.base.files import is_url, refuse_url
from tests import tiny


@pytest.mark.parametrize(
    "url", ["gs://bucket/run", "S3://b", Path("gs://bucket/run"), "simplecache::s3://b/run"]
)
def test_a_url_is_refused_by_its_flag(url):
    with pytest.raises(UserError, match="--model_dir=.* is a URL"):
        refuse_url("model_dir", url)


@pytest.mark.parametrize("path", ["", "runs/a", "C:/runs", "C:\\runs", "./gs:/b", "run-12:30/a"])
def test_a_path_is_no_url(path):
    assert not is_url(path)


@pytest.mark.parametrize(
    "command",
    [
        "train --dataset=builtin --model_dir=gs://bucket/run",
        "train --model_dir=gs://bucket/run",
        "train --dataset=builtin --export_dir=s3://bucket/models",
        "train --dataset=builtin --cache_dir=gs://bucket/cache",
        "sweep table3 --model_dir=gs://bucket/runs",
        "sweep table3 --export_dir=gs://bucket/models",
        f"export --model_dir={tiny.SHIPPED} --export_dir=gs://bucket/models",
        "compare gs://bucket/run",
        "compare run --output=gs://bucket/report.html",
    ],
)
def test_no_command_takes_a_url_for_a_folder(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*command.split())
    assert outcome.status == 2 and "is a URL" in outcome.err and outcome.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_nor_does_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="--model_dir=gs://bucket/run is a URL.*--save_to"):
        t2t_keras.train(t2t_keras.RunConfig(model_dir="gs://bucket/run"))
    assert not list(tmp_path.iterdir())
