import ast
import subprocess
import sys

import pytest

from t2t_keras.cli.main import COMMANDS
from tests.tiny import ROOT

# Each may import only those before it.
ORDER = """
    errors options config costs files progress markup figures layers model corpus data storage
    pretrained decoding evaluation serving training experiments cli
""".split()  # noqa: SIM905
FORBIDDEN = {"layers": {"files", "progress"}, "corpus": {"layers", "model"}}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((start + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "t2t_keras")


def test_imports_run_one_way():
    package = ROOT / "t2t_keras"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        part = path.relative_to(package).parts[0].removesuffix(".py")
        allowed = set(ORDER[: ORDER.index(part) + 1]) - FORBIDDEN.get(part, set())
        assert set(imported_parts(path)) <= allowed, path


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
