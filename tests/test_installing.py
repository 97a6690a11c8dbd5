"""The package as users get it, in environments of its own. Two tests download TensorFlow."""

import os
import re
import subprocess
import sys

import pytest

from tests import manual
from tests.pretrained.translators import make_t5
from tests.tiny import ROOT

pytestmark = pytest.mark.slow
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
ROADS = ["Reproduce the paper", "Keep a project translated", "Fine-tune and serve"]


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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call("git", "clone", ROOT, folder / "clone")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone", cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_package_runs_each_road_of_the_readme(origin, wheel, tmp_path):
    venv, folder = tmp_path / "venv", tmp_path / "project"
    manual.make_venv_with_our_dependencies(venv)
    package = wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"
    call(venv / "bin/pip", "install", "--no-deps", "--ignore-installed", package)
    manual.copy_from_checkout(folder, "examples/pairs.py")  # It stands in for the user's corpus.
    assert str(venv) in call(
        venv / "bin/python", "-c", "import t2t_keras; print(t2t_keras)", cwd=folder
    )

    blocks = [block for block in manual.runnable(manual.README) if block.heading in ROADS]
    assert {block.heading for block in blocks} == set(ROADS)
    # Fine-tuning t5-small takes minutes, and test_manual.py does it.
    base_models = "--init_from=hf://google-t5/t5-small", f"--init_from={make_t5(tmp_path / 't5')}"
    blocks = [block._replace(code=block.code.replace(*base_models)) for block in blocks]
    output = manual.run_blocks(blocks, folder, venv)
    assert (folder / "saved_models/trial/1/saved_model.pb").exists()
    assert "Ihr Warenkorb ist voll." in output
    assert '{"predictions": [' in output


def test_a_wheel_trains_and_exports_outside_the_checkout(pip, wheel, tmp_path):
    """With the dependencies that it declares, and no others."""
    pip("install", wheel)
    assert "Exported to saved_models/quickstart/1" in quickstart(tmp_path)


def test_a_git_url_trains_on_tensorflow_2_20_without_tf_text(pip, tmp_path):
    """As on a TPU VM."""
    pip("install", f"git+{ROOT.as_uri()}", "tensorflow==2.20.*")
    pip("uninstall", "--yes", "tensorflow-text")
    assert "t2t-keras export --model_dir=runs/quickstart" in quickstart(tmp_path)
