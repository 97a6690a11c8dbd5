import json

import pytest

from t2t_keras import Translator
from t2t_keras.cli import flags, train
from t2t_keras.corpus.datasets.builtin import generate
from tests import tiny


@pytest.fixture(scope="module")
def translator():
    return Translator.load(tiny.SHIPPED)


def test_it_is_small_and_credits_its_data():
    files = [path for path in (tiny.SHIPPED / "1").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 20_000_000
    card = (tiny.SHIPPED / "1" / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert all(words in card for words in ("English to German", "Tatoeba", "CC BY 2.0", "BLEU"))


def test_it_was_trained_with_its_flagfile(translator):
    config = train.make_config(
        flags.parse(["--flagfile=tatoeba_en_de", "--train_data=x"], train.FLAGS)
    )
    info = translator.trained.info
    assert (info.history.training, info.decoding) == (config.training, config.decoding)
    assert info.history.notes == config.card_note


def test_it_translates_a_paragraph_by_its_sentences(translator):
    sentences = ["Where is the station?", "Mr. Smith is my teacher.", "I am tired."]
    *each, whole = translator.translate([*sentences, " ".join(sentences)])
    assert whole == " ".join(each)
    assert each[0] == "Wo ist der Bahnhof?"


@pytest.mark.slow
def test_it_can_be_fine_tuned_and_keeps_its_credit(cli, tmp_path):
    data = tiny.write_corpus(tmp_path, generate()[:100])
    command = ["train", "--flagfile=small", f"--init_from={tiny.SHIPPED}", f"--train_data={data}"]
    short = ["--train_steps=1", "--batch_tokens=100", "--precision=float32", "--noexport"]
    assert cli(*command, *short, f"--model_dir={tmp_path / 'run'}").status == 0
    last = json.loads((tmp_path / "run" / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["test_chrf"] > 30
    assert "CC BY 2.0" in " ".join(tiny.load(tmp_path / "run").info.history.notes)
