import json
import os
import subprocess
import sys

from tests.conftest import ROOT
from tests.corpus.saving import as_tsv, save


def test_pairs_go_to_stdout_and_the_report_to_stderr(cli, tmp_path):
    pairs = [("Yes", "Ja"), ("Yes", "Ja"), ("OK", "OK"), ("A\u2028b", "Ganz anders"), ("Alone", "")]
    data = save(tmp_path / "a.tsv", as_tsv(pairs))
    test = save(tmp_path / "b.tsv", as_tsv([("Yes", "Doch"), ("No", "Nein")]))
    status, out, err = cli("corpus", f"--data={data}", f"--test_data={test}")
    assert status == 0
    assert [json.loads(line) for line in out.splitlines()] == [
        {"source": source, "target": target} for source, target in pairs[:4]
    ]
    assert "4 pairs read, 1 dropped: 1 with a blank side." in err
    assert "target 2 2 11 11 11" in " ".join(err.split())
    assert "Duplicates: 1, the first at pair 2" in err
    assert "Equal sides: 1, the first at pair 3" in err
    assert "Length ratio over 3: 1, the first at pair 4" in err
    assert "1 of 2 test sentences are in the training data, such as 'Yes'" in err


def test_nopairs_prints_the_report_alone(cli, tmp_path):
    status, out, err = cli("corpus", "--nopairs", "--data", save(tmp_path / "a.tsv", "a\tb\n"))
    assert (status, out) == (0, "")
    assert "1 pair read" in err


def test_two_files_in_the_wrong_order_are_refused_as_train_refuses_them(cli, tmp_path):
    files = f"{save(tmp_path / 'a.en', 'Yes')},{save(tmp_path / 'a.de', 'Ja')}"
    status, out, err = cli("corpus", f"--data={files}", "--source_lang=de", "--target_lang=en")
    assert (status, out) == (2, "")
    assert "swap the two" in err
    assert cli("corpus", f"--data={files}", "--source_lang=en", "--target_lang=de")[0] == 0


def test_a_mistake_is_one_line(cli, tmp_path):
    for arguments in ([], ["--data=missing.tsv"], [f"--data={save(tmp_path / 'a.tsv', '')}"]):
        status, out, err = cli("corpus", *arguments)
        assert (status, out, err.count("\n")) == (2, "", 1)


def test_it_works_in_an_ascii_locale_and_without_tensorflow(tmp_path):
    data = save(tmp_path / "für mich.tsv", "Hi\t嗨\n")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-X", "importtime", ROOT / "bin" / "corpus.py", f"--data={data}"]
    result = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True)
    assert result.stdout.decode() == '{"source": "Hi", "target": "嗨"}\n'
    assert b"tensorflow" not in result.stderr
