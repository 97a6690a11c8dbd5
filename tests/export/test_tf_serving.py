"""What can be checked of TF Serving without its binary, in an environment of its version."""

import subprocess
import sys

import pytest

from t2t_keras.export.saved_model import export_saved_model
from tests import tiny
from tests.pretrained.translators import make_t5

pytestmark = pytest.mark.slow
DEPLOY = tiny.ROOT / "deploy"


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def python_2_20(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow_2_20")
    call(sys.executable, "-m", "venv", folder)
    packages = [f"tensorflow{name}==2.20.*" for name in ("", "-text", "-serving-api")]
    call(folder / "bin" / "pip", "install", "--quiet", *packages, "pyyaml")
    return folder / "bin" / "python"


def test_the_configs_the_warm_up_and_the_grpc_client_fit_its_protos(python_2_20):
    checks = tiny.ROOT / "tests" / "export" / "proto_checks.py"
    assert call(python_2_20, checks, DEPLOY, tiny.SHIPPED / "1") == "Ich bin müde.\n"


def test_exports_keep_the_contract_under_both_versions(python_2_20, tmp_path):
    checks = tiny.ROOT / "tests" / "export" / "contract.py"
    published = export_saved_model(tiny.load(make_t5(tmp_path / "t5"), "en", "fr"), tmp_path)
    for export in (tiny.SHIPPED / "1", published):
        for python in (sys.executable, python_2_20):
            assert call(python, checks, export) == "attention greedy n_best serving_default\n"
