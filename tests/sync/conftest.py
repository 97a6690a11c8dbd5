import os

import pytest


@pytest.fixture(autouse=True)
def in_a_new_project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # It would take most of the time.
