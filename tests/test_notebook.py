"""The notebook's own assertions compare each of its pieces with the package's."""

import re

import pytest

from tests.tiny import ROOT

NOTEBOOK = ROOT / "docs" / "transformer.ipynb"


@pytest.mark.slow
def test_the_notebook_runs_and_its_model_translates(monkeypatch, tmp_path):
    import nbclient
    import nbformat

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("MPLBACKEND", raising=False)  # The kernel then puts pictures in its outputs.
    notebook = nbclient.execute(nbformat.read(NOTEBOOK, as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert int(re.search(r"(\d+)% of the 500 test sentences are right", printed)[1]) > 80
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
