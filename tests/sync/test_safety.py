"""What is refused, what a stop leaves behind, and how the lock merges."""

import errno
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from t2t_keras import UserError
from t2t_keras.sync import updating
from tests import engines
from tests.sync.project import Project, edit, killed_at, read, snapshot, write

JSON, LOCK = Project("en.json,{lang}.json"), "t2t-keras.lock"


@pytest.mark.parametrize("step", range(6))
@pytest.mark.parametrize("is_corrected", [False, True])
def test_after_a_kill_at_any_step_each_text_has_its_author(step, is_corrected):
    write("en.json", '{"a": "one", "b": "two"}')
    JSON.sync()
    write("en.json", '{"a": "uno", "b": "two", "c": "three"}')
    with killed_at(step):
        JSON.sync()
    messages = json.loads(read("de.json"))
    types_the_same = is_corrected and "c" not in messages  # As the machine was about to.
    if is_corrected:
        write("de.json", json.dumps({"c": "THREE"} | messages | {"b": "zwei"}))
    JSON.settle(refresh=True, ending="S")
    b, c = "zwei" if is_corrected else "TWOS", "THREE" if types_the_same else "THREES"
    assert json.loads(read("de.json")) == {"a": "UNOS", "b": b, "c": c}
    assert sorted(snapshot()) == ["de.json", "en.json", LOCK]


@pytest.mark.parametrize("failing", range(3))
def test_a_full_disk_leaves_whole_files_and_a_lock_that_agrees(failing, monkeypatch):
    write("en.json", '{"a": "one"}')
    writes, write_bytes = iter(range(99)), Path.write_bytes

    def write_half(path, data):
        write_bytes(path, data if next(writes) < failing else data[:5])
        if path.stat().st_size < len(data):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(Path, "write_bytes", write_half)
        JSON.sync()
    JSON.settle(refresh=True, ending="S")
    assert read("de.json") == '{"a": "ONES"}' and len(snapshot()) == 3


@pytest.mark.parametrize("refresh", [False, True])
def test_after_ctrl_c_in_a_long_file_the_next_run_does_only_the_rest(refresh, monkeypatch):
    write("en.json", json.dumps({word: word for word in ("one", "two", "three")}))
    if refresh:
        JSON.sync(ending="S")
    monkeypatch.setattr("t2t_keras.translation.files.UNITS_AT_ONCE", 1)

    def answer(text):
        if text == "three":
            raise KeyboardInterrupt
        return text.upper()

    with pytest.raises(KeyboardInterrupt):
        JSON.sync(model_dir=engines.in_english(answer), refresh=refresh)
    JSON.settle()
    assert JSON.asked == ["three"]
    assert list(json.loads(read("de.json")).values()) == ["ONE", "TWO", "THREE"]


def test_a_long_file_is_saved_as_it_goes(monkeypatch):
    write("en.json", '{"a": "one", "b": "two"}')
    monkeypatch.setattr(updating, "SECONDS_BETWEEN_SAVES", -1)
    with killed_at(6):
        JSON.sync()
    assert read("de.json") == '{"a": "ONE"}'


def test_a_file_that_a_person_saves_during_a_run_is_left_alone():
    write("en.json", '{"a": "one"}')
    model = engines.in_english(lambda text: write("de.json", '{"a": "eins"}') or "EINS")
    (error,) = JSON.sync(model_dir=model).errors
    assert "changed during this run" in error and read("de.json") == '{"a": "eins"}'


def test_a_second_run_waits_for_the_first(monkeypatch):
    write("en.json", '{"a": "one"}')
    summaries, is_waiting = [], threading.Event()
    second = threading.Thread(target=lambda: summaries.append(JSON.sync(model_dir=[])))
    monkeypatch.setattr("t2t_keras.sync.run.log.info", lambda _: is_waiting.set())

    def answer(text):
        second.start()
        assert is_waiting.wait(10)
        return "EINS"

    JSON.sync(model_dir=engines.in_english(answer))
    second.join()
    assert summaries[0].counts["de"]["kept"] == 1


def test_a_damaged_file_is_named_and_holds_up_no_other():
    write("en.json", '{"a": "one"}')
    project = Project("en.json,{lang}.json", languages="de,fr")
    project.sync()
    write("de.json", '{"a": "ONE",\n<<<<<<< HEAD\n}')
    write("en.json", '{"a": "uno"}')
    (error,) = project.sync().errors
    assert error.startswith("de.json, line 2") and read("fr.json") == '{"a": "UNO"}'
    write("de.json", '{"a": "ONE"}')
    project.settle()
    assert read("de.json") == '{"a": "UNO"}'


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: text + "<<<<<<< HEAD\n=======\n>>>>>>> b\n", "line 4: this is a merge"),
        (lambda text: text[:-5], "line 3: this line is damaged"),
        (lambda text: text.replace("version 1", "version 2"), "later release"),
        (lambda text: "", "not a lock file"),
    ],
)
def test_a_damaged_lock_stops_the_run(damage, cause):
    write("en.json", '{"a": "one"}')
    JSON.sync()
    write(LOCK, damage(read(LOCK)))
    write("en.json", '{"a": "uno"}')
    before = snapshot()
    with pytest.raises(UserError, match=cause):
        JSON.sync()
    assert snapshot() == before


def test_a_lock_that_git_gave_other_line_ends_stays_as_it_is():
    write("en.json", '{"a": "one"}')
    JSON.sync()
    write(LOCK, crlf := read(LOCK).replace("\n", "\r\n"))
    assert JSON.sync().is_up_to_date and read(LOCK) == crlf


@pytest.mark.parametrize(
    "files, cause",
    [
        (["en.json,../{lang}.json"], "outside the project"),
        (["en.json,out/{lang}.json"], "outside the project"),
        (["en.json,.git/{lang}.json"], "outside the project"),
        (["en.json,link-{lang}.json"], "both a source and a target"),
        (["en.json,{lang}.json", "de.json,x/{lang}.json"], "both a source and a target"),
        (["en.json,x/{lang}.json", "de.json,x/{lang}.json"], "would be the de of en.json"),
        (["en.json,x.json"], "has no {lang}"),
        (["*.json,{lang}.json"], "different wildcards"),
        (["none.json,{lang}.json"], "matches no file"),
    ],
)
def test_a_pattern_that_would_do_harm_is_refused(files, cause, tmp_path):
    write("en.json", '{"a": "one"}')
    write("de.json", "{}")
    os.symlink(tmp_path, "out")
    os.symlink("en.json", "link-de.json")
    with pytest.raises(UserError, match=cause):
        Project(*files).sync()
    assert read("en.json") == '{"a": "one"}' and not list(tmp_path.glob("*.json"))


def git(*arguments):
    identity = "-c", "user.name=A", "-c", "user.email=a@example.com"
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_locks_of_two_branches_merge_and_agree_with_the_merged_files():
    project = Project("en.json,{lang}.json", "en.md,{lang}.md")
    write("en.json", json.dumps({"a": "one", "gap": "x", "b": "two", "z": "end"}, indent=1))
    write("en.md", "One.\n\nTwo.\n\nThree.\n")
    git("init", "-b", "main")
    for branch, word, new in [("base", "", ""), ("b1", "one", "a2"), ("b2", "two", "b2")]:
        git("checkout", "-b", branch, *(["base"] if word else []))
        if word:
            edit("en.json", f'"{word}",', f'"{word} more",\n "{new}": "new",')
            edit("en.md", f"{word.title()}.", f"Before {word}.\n\n{word} more.")
        project.sync()
        git("add", ".")
        git("commit", "-m", branch)
    git("merge", "b1")
    assert project.sync(check=True).is_up_to_date
    assert project.settle(refresh=True).counts["de"]["translated"] == 11


def test_a_unit_with_two_lines_after_a_merge_goes_by_its_text():
    write("en.json", '{"a": "one"}')
    JSON.sync()
    theirs = read(LOCK).splitlines()[-1]
    write("en.json", '{"a": "uno"}')
    JSON.sync()
    write(LOCK, (ours := read(LOCK)) + theirs + "\n")
    assert JSON.settle().is_up_to_date and read(LOCK) == ours
