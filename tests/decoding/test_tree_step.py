import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras import Translator, UserError
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.export.saved_model import export_saved_model
from t2t_keras.formats.trees import parse_tree
from t2t_keras.vocabulary.trees import linearize
from tests import tiny

TEXTS = [
    "The dog sees the king .",
    "a  (b)\t:-) (NP )NP",
    "Mädchen 🦜 </s>",
    "x" * 70 + " y",
    "The man buys . " * 9,
    "a",
]


@pytest.fixture(scope="module")
def parser():
    return Translator(tiny.untrained_parser())


def words(text):
    return text.replace("(", "-LRB-").replace(")", "-RRB-").split()


def check(text, output):
    tree = parse_tree(output)
    assert tree.words == words(text)
    assert str(tree) == output  # So it has no empty bracket, which reading would drop.
    return tree


def test_linearising_keeps_words_and_names_each_closing_bracket():
    tree = "(TOP (S (NP (DT the) (NN dog)) (VP (VBD ran))))"
    assert linearize(tree) == "(S (NP the dog )NP (VP ran )VP )S"
    vocabulary = tiny.untrained_parser().vocabularies.target
    untagged = "(TOP (S (NP (XX the) (XX dog)) (VP (XX ran))))"
    assert vocabulary.decode(*vocabulary.encode([tree])) == untagged


def test_a_random_model_writes_only_trees_over_the_words(parser):
    found = zip(TEXTS, parser.n_best(TEXTS), strict=True)
    trees = [check(text, each.text) for text, best in found for each in best]
    assert len(trees) > 2 * len(TEXTS)
    assert max(len(tree.brackets) for tree in trees) > 3
    assert parser.translate(["", " "]) == ["", ""]


@given(st.text("ab é.()", min_size=1, max_size=40).filter(str.strip))
def test_any_text_gets_a_tree(parser, text):
    check(text, *parser.translate([text]))


def test_each_bracket_closes_under_its_own_label(parser):
    source, target = parser.trained.vocabularies
    (ids,) = source.encode(TEXTS[:1])
    found, _ = parser.engine.pipeline.translate_after(ids, [len(ids)], 4, tf.zeros([0], tf.int32))
    for row in found.to_list():
        assert target.encode([target.decode(row)]) == [row[:-1]]


@pytest.mark.slow
def test_the_export_parses_alike_and_opens_again(parser, tmp_path):
    version = export_saved_model(parser.trained, tmp_path)
    serve = tf.saved_model.load(str(version)).signatures["serving_default"]
    answer = serve(text=tf.constant([*TEXTS, ""]))["translation"].numpy()
    expected = parser.translate([*TEXTS, ""])
    assert [text.decode() for text in answer] == expected
    assert Translator.load(version).translate(TEXTS[:2]) == expected[:2]


def test_what_a_parser_cannot_do_is_refused(tmp_path):
    with pytest.raises(UserError, match="remove --no_repeat_ngram"):
        tiny.untrained_parser().with_decoding(no_repeat_ngram=3)
    with pytest.raises(UserError, match="does not support a parser"):
        export_ctranslate2(tiny.untrained_parser(), tmp_path, "float32")


@pytest.mark.slow
def test_training_learns_the_rule_behind_the_trees(cli, tmp_path):
    (tmp_path / "trees.ptb").write_text("\n".join(tiny.trees(300)))
    data, run = f"{tmp_path}/trees.ptb", tmp_path / "run"
    settings = ["--task=parsing", "--train_steps=200", "--extra_length=12", "--d_model=32"]
    settings += ["--schedule=linear", "--dropout=0", "--norm=pre", "--log_steps=50"]
    trained = cli(
        "train",
        *tiny.RUN_FLAGS,
        *settings,
        f"--train_data={data}",
        f"--model_dir={run}",
        "--noexport",
    )
    assert "unequal length" not in trained.err
    assert trained.out.startswith(f"Test F1 {tiny.metrics(run, 'test_f1')[0][1]:.2f}")
    assert tiny.metrics(run, "dev_f1")[0][1] > 70
    lines = cli("evaluate", f"--model_dir={run}", f"--test_data={data}").out.splitlines()
    assert float(lines[0].split()[1]) > 70 > float(lines[1].split()[2])
    assert "| F1 |" in cli("compare", run, f"--output={tmp_path}/report.html").out
