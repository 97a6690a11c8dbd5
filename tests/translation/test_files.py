"""What `translate` reads and writes: no file of the user's is harmed."""

import pytest

from tests import engines, tiny
from tests.formats.samples import FILES


@pytest.fixture
def translate(cli, tmp_path, monkeypatch):
    translator = engines.translator(lambda text: f"{text.upper()} SO JA NA DOCH")
    monkeypatch.setattr("t2t_keras.translation.translator.open_engine", lambda _: translator.engine)
    monkeypatch.setattr("t2t_keras.cli.translate.ready_to_run", lambda _: translator.trained)
    monkeypatch.chdir(tmp_path)

    def call(*flags):
        return cli("translate", f"--model_dir={tiny.SHIPPED}", *flags)

    call.asked = translator.engine.asked
    return call


def write(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_in_gives_a_folder_out_and_a_second_run_goes_on(translate, tmp_path):
    files = {"a/b.pot": FILES["a.po"], "c.txt": "one\r\n\r\ntwo", "d.png": "", ".e.md": "e"}
    write(tmp_path / "en", files)
    assert (
        "Left out 1 files of other kinds, such as d.png."
        in translate("--input=en", "--output=de").err
    )
    assert sorted(path.name for path in contents(tmp_path / "de")) == ["b.po", "c.txt"]
    expected = b"ONE SO JA NA DOCH\r\n\r\nTWO SO JA NA DOCH"
    assert (tmp_path / "de/c.txt").read_bytes() == expected

    write(tmp_path, {"de/a/b.po": "corrected"})
    (tmp_path / "de/c.txt").unlink()
    assert "Skipped 1 of 2 files" in translate("--input=en", "--output=de").err
    assert set(contents(tmp_path / "de").values()) == {b"corrected", expected}
    assert translate("--input=en", "--output=de", "--overwrite").status == 0
    assert b"msgid" in (tmp_path / "de/a/b.po").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--input=a.md --output=b.md", "b.md exists"),
        ("--input=a.txt --output=b.md", "b.md exists"),
        ("--input=f --output=f/sub --overwrite", "f/sub/a.md is also an input"),
        ("--input=f/sub --output=f --overwrite", "f/sub/a.md is also an input"),
        ("--input=a.txt --memory=m.tsv --output=m.tsv", "m.tsv is also an input"),
        ("--input=a.md --glossary=m.tsv --output=m.tsv --overwrite", "m.tsv is also an input"),
        ("--input=a.txt --memory=m.en,m.de --output=m.de", "m.de is also an input"),
        ("--input=a.txt --output=a.txt/b.txt", "cannot be written"),
        ("--input=a.md --output=locked.md --overwrite", "locked.md is read-only"),
        ("--input=keys.ini", "add --input_format=lines"),
        ("--input=run.sh", "add --input_format=lines"),
        ("--input=a.txt --input=a.md", "--input is given as a.txt and as a.md"),
    ],
)
def test_what_would_harm_a_file_is_refused_before_any_work(translate, tmp_path, flags, message):
    names = "a.md b.md locked.md a.txt f/a.md f/sub/a.md f/sub/sub/a.md m.en m.de keys.ini run.sh"
    write(tmp_path, dict.fromkeys(names.split(), "a dog\n") | {"m.tsv": "en\tde\na\tb\n"})
    (tmp_path / "locked.md").chmod(0o444)
    before, outcome = contents(tmp_path), translate(*flags.split())
    assert outcome.status == 2 and message in outcome.err and outcome.err.count("\n") == 1
    assert contents(tmp_path) == before and not translate.asked


@pytest.mark.parametrize("name", ["a.txt", "a", "a.en", "a.src", "a.md"])
def test_a_replaced_file_keeps_its_mode(translate, tmp_path, name):
    write(tmp_path, {name: "a dog\n", f"de/{name}": "old"})
    (output := tmp_path / "de" / name).chmod(0o600)
    flags = ["--overwrite"] * (name == "a.md")
    assert translate(f"--input={name}", f"--output={output}", *flags).status == 0
    assert (output.read_text(), output.stat().st_mode & 0o777) == ("A DOG SO JA NA DOCH\n", 0o600)


def test_several_glossaries_and_memories_add_up(translate, tmp_path):
    pairs = {"1": "dog\tWau", "2": "cat\tMiau", "3": "Yes\tJawohl", "4": "No\tNie"}
    write(tmp_path, {f"{name}.tsv": f"en\tde\n{pair}\n" for name, pair in pairs.items()})
    write(tmp_path, {"a.txt": "dog\ncat\nYes\nNo\n"})
    flags = "--glossary=1.tsv", "--glossary=2.tsv", "--memory=3.tsv", "--memory=4.tsv"
    lines = translate("--input=a.txt", *flags).out.splitlines()
    assert [line.split()[0] for line in lines] == ["WAU", "MIAU", "Jawohl", "Nie"]
