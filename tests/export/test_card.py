import dataclasses

import markdown
import pytest

from t2t_keras.export.card import write_card
from tests import tiny


def card_of(model, folder):
    write_card(folder, model)
    return (folder / "MODEL_CARD.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_card_has_languages_data_settings_and_scores_but_no_path(cli, tmp_path):
    rows = (f"{source}\t{target}\n" for source, target in [("English", "German"), *tiny.pairs(200)])
    (tmp_path / "memory.tsv").write_text("".join(rows), encoding="utf-8")
    command = ["train", *tiny.RUN_FLAGS, f"--train_data={tmp_path / 'memory.tsv'}", "--noexport"]
    done = cli(*command, f"--model_dir={tmp_path / 'run'}", "--train_steps=2", "--card_note=Ours.")
    assert done.status == 0
    card = card_of(tiny.load(tmp_path / "run"), tmp_path)
    ((_, chrf),) = tiny.metrics(tmp_path / "run", "test_chrf")
    assert card.startswith("# English to German\n")
    for fact in ("Ours.", "| memory.tsv |", "| 192 |", f"| chrF | {chrf:.2f} |", "--beam_size=2"):
        assert fact in card
    assert str(tmp_path) not in card


def test_users_text_stays_text(tmp_path):
    model, name = tiny.untrained(), "<img src=x> a|b [c](d) *e* _f_\n# g"
    history = dataclasses.replace(model.info.history, notes=(name, "# h"))
    info = dataclasses.replace(model.info, corpus=name, history=history)
    card = card_of(dataclasses.replace(model, info=info), tmp_path)
    page = markdown.markdown(card, extensions=["tables"])
    assert not any(tag in page for tag in ("<img", "<a ", "<em"))
    assert page.count("<h1") == 1
    assert page.count("a|b [c](d) *e* _f_") == 2
