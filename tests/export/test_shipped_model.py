import json
import re

import pytest
import sacrebleu

from t2t_keras import Translator
from t2t_keras.cli import flags, train
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.formats.lines import read_sentences
from tests import tiny


@pytest.fixture(scope="module")
def translator():
    return Translator.load(tiny.SHIPPED)


def test_it_is_small_and_credits_each_source_with_its_terms():
    files = [path for path in (tiny.SHIPPED / "1").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 25_000_000
    card = (tiny.SHIPPED / "1" / "MODEL_CARD.md").read_text(encoding="utf-8")
    credits = "Tatoeba.*CC BY 2.0", "Europarl.*research", "t5-small.*Apache", "GUM.*CC BY-NC-SA"
    assert [credit for credit in credits if not re.search(credit, card)] == []


def test_it_was_trained_with_its_flagfile(translator):
    words = ["--flagfile=en_de", "--train_data=x", "--source_text=x"]
    config, info = train.make_config(flags.parse(words, train.FLAGS)), translator.trained.info
    assert (info.history.training, info.decoding) == (config.training, config.decoding)
    assert info.history.notes == config.card_note


def test_it_runs_on_the_fast_engine_by_default(translator):
    assert isinstance(translator.engine, CTranslate2Engine)


def test_one_word_gives_one_word(translator):
    assert translator.translate(["dog"]) == ["Hund"]


def test_it_keeps_digits_without_protection():
    translator = Translator.load(tiny.SHIPPED, protect=False)
    (translation,) = translator.translate(["Room 214 opens at 9:30."])
    assert re.findall(r"\d+", translation) == ["214", "9", "30"]


@pytest.mark.slow
def test_it_scores_12_bleu_on_news(translator, real_data):
    sources, references = (
        list(read_sentences(str(real_data / "newstest" / "en-de" / f"newstest2014.{language}")))
        for language in ("en", "de")
    )
    assert sacrebleu.corpus_bleu(translator.translate(sources), [references]).score >= 12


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
