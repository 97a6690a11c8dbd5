"""What can be checked of TF Serving without its binary, in an environment of its version."""

import subprocess
import sys

import pytest

from t2t_keras.export.saved_model import export_saved_model
from tests import tiny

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


def test_exports_keep_the_contract_under_both_versions(python_2_20, real_data, tmp_path):
    checker = real_data.parent / "tools" / "serving_check.py"
    if not checker.exists():
        pytest.skip("needs tools/serving_check.py beside the real corpora")
    for export in (tiny.SHIPPED, export_saved_model(tiny.untrained(), tmp_path)):
        for python in (sys.executable, python_2_20):
            assert call(python, checker, export).endswith(" 0 failed\n")
