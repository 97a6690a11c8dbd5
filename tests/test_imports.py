"""What `lint-imports` cannot see. Its contracts are in pyproject.toml."""

import ast
import subprocess
import sys

import grimp
import pytest

from t2t_keras.cli.main import COMMANDS
from tests.tiny import ROOT

TENSORFLOW = {"tensorflow", "tensorflow_text", "tensorflow_datasets", "keras"}


def test_our_modules_are_imported_inside_a_function_only_to_spare_tensorflow():
    graph = grimp.build_graph("t2t_keras", include_external_packages=True, cache_dir=None)
    late = []
    for path in (ROOT / "t2t_keras").rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        importer = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in set(ast.walk(tree)) - set(tree.body):
            if isinstance(node, ast.ImportFrom | ast.Import):
                name = getattr(node, "module", None) or node.names[0].name
                late.append((importer, name if name in graph.modules else name.split(".")[0]))
    for importer, name in set(late):
        if graph.direct_import_exists(importer=importer, imported=name):
            graph.remove_import(importer=importer, imported=name)
    for importer, name in late:
        if name.startswith("t2t_keras"):
            assert graph.find_upstream_modules(name) & TENSORFLOW, f"{importer} imports {name}"


def test_translating_imports_no_tensorflow():
    program = "import sys; sys.modules.update(tensorflow=None, keras=None)\n"
    program += "from t2t_keras import Translator, register; import t2t_keras.server.startup"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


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
