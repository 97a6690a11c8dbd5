"""The package as users get it, in environments of its own. These download TensorFlow."""

import os
import re
import subprocess
import sys

import pytest

from tests.tiny import ROOT

pytestmark = pytest.mark.slow
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def pip(tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    return lambda *arguments: call(tmp_path / "venv/bin/pip", "--quiet", *arguments)


def quickstart(folder):
    out = call(folder / "venv/bin/t2t-keras", "train", "--flagfile=quickstart", cwd=folder)
    assert float(re.search(r"Test BLEU ([\d.]+)", out)[1]) >= 90
    return out


def test_a_wheel_trains_and_exports_outside_the_checkout(pip, tmp_path):
    call("git", "clone", ROOT, tmp_path / "clone")
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, tmp_path / "clone")
    pip("install", *tmp_path.glob("*.whl"))
    assert "Exported to saved_models/quickstart/1" in quickstart(tmp_path)


def test_a_git_url_trains_on_tensorflow_2_20_without_tf_text(pip, tmp_path):
    """As on a TPU VM."""
    pip("install", f"git+{ROOT.as_uri()}", "tensorflow==2.20.*")
    pip("uninstall", "--yes", "tensorflow-text")
    assert "t2t-keras export --model_dir=runs/quickstart" in quickstart(tmp_path)
