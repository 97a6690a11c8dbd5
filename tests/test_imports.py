import ast
import importlib
import re
import subprocess
import sys

import pytest

import t2t_keras
from t2t_keras.cli.main import COMMANDS
from tests.tiny import ROOT

# Each may import only those before it.
ORDER = """
    errors moved plugins tasks options config weights costs files progress memory markup figures
    layers model text corpus documents data storage pretrained directions loading decoding
    translation evaluation serving server training experiments cli
""".split()  # noqa: SIM905
FORBIDDEN = {"layers": {"files", "progress"}, "corpus": {"layers", "model"}}
WITH_TENSORFLOW = """
    layers model decoding serving training corpus.tfds corpus.tfds_preparing data.bucketing
    data.packing data.updates translation.tensorflow_engine server.servable
""".split()  # noqa: SIM905
PACKAGE = ROOT / "t2t_keras"


def imported_parts(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    # A task imports its parts as they are used.
    for node in tree.body if path == PACKAGE / "tasks.py" else ast.walk(tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((start + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "t2t_keras")


def test_imports_run_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = set(ORDER[: ORDER.index(part) + 1]) - FORBIDDEN.get(part, set())
        assert set(imported_parts(path)) <= allowed, path


def test_all_other_modules_import_without_tensorflow():
    paths = (path.relative_to(PACKAGE).with_suffix("") for path in PACKAGE.rglob("[!_]*.py"))
    names = (".".join(path.parts) for path in paths)
    light = [name for name in names if not {name, name.split(".")[0]} & set(WITH_TENSORFLOW)]
    program = "import sys; sys.modules.update(tensorflow=None, keras=None)\n"
    program += "".join(f"import t2t_keras.{name}\n" for name in light)
    program += "from t2t_keras import Translator, register"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


def test_a_moved_module_is_the_same_under_its_old_name():
    from t2t_keras.decoding.translator import Translator
    from t2t_keras.serving.server.errors import ApiError

    assert Translator is t2t_keras.Translator
    assert ApiError is importlib.import_module("t2t_keras.server.errors").ApiError


def test_only_the_tasks_know_their_names():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "tasks.py"}:
        assert not re.search(r'"parsing"|task [=!]= "', path.read_text("utf-8")), path


def test_every_package_is_in_the_wheel():
    listed = (ROOT / "setup.cfg").read_text().split()
    for path in (ROOT / "t2t_keras").rglob("__init__.py"):
        assert ".".join(path.parent.relative_to(ROOT).parts) in listed


@pytest.mark.parametrize("command", COMMANDS)
def test_each_script_gives_its_help_without_tensorflow(command):
    script = [sys.executable, "-X", "importtime", ROOT / "bin" / f"{command}.py", "--help"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: t2t-keras {command}")
    assert "tensorflow" not in done.stderr


def test_no_script_shadows_a_standard_module():
    assert not {path.stem for path in (ROOT / "bin").glob("*.py")} & sys.stdlib_module_names
