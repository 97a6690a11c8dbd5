import os
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Compiling takes longer than these small models run.
# And oneDNN would be on or off by which test compiles first, and change the last bits.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_cpu_use_onednn=false")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Keras draws the seeds of weights and dropout from these, also in fixtures."""
    random.seed(0)
    np.random.seed(0)


def pytest_collection_modifyitems(items):
    """Files that train go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("training", "experiments", "cli"))


# Again, so that a test does not depend on which fixtures were made for it.
pytest_runtest_call = pytest_runtest_setup


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["T2T_KERAS_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora, which is not part of the project."""
    folder = Path(os.environ.get("T2T_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real corpora: set T2T_TEST_DATA to their folder")
    return folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process: cli("corpus", "--data=a.tsv")."""
    from t2t_keras.cli.main import run

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def no_export(monkeypatch):
    """Runs end as they do without TF Text, which saves seconds."""
    monkeypatch.setattr("t2t_keras.training.final_model.can_export", lambda: False)


@pytest.fixture
def plugged_in():
    """The file of some parts, which are registered until the test ends."""
    from t2t_keras.base import plugins

    plugins.load(path := ROOT / "tests" / "plugin.py")
    yield path
    forget_plugins()


def forget_plugins():
    from t2t_keras.base import plugins

    plugins._loaded.clear()
    for kind, parts in plugins.PARTS.items():
        for name in set(parts) - set(plugins.BUILT_IN[kind]):
            del parts[name]
