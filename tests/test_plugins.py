import json
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import t2t_keras
from t2t_keras import Translator, UserError
from t2t_keras.base import plugins
from t2t_keras.decoding.agreement import check_plugged_in_parts
from tests import tiny
from tests.conftest import forget_plugins

PARTS = ["--attention=near", "--positions=slopes", "--activation=squared", "--loss=tripled"]
PLUGIN = f"--plugin={tiny.ROOT / 'tests' / 'plugin.py'}"
PAGE = tiny.ROOT / "docs" / "varying.md"
TEXTS = [pair.source for pair in tiny.pairs(4)]


@pytest.fixture(autouse=True)
def no_plugin_outlives_its_test():
    yield
    forget_plugins()


@pytest.mark.slow
def test_a_plugged_in_run_trains_and_its_export_needs_no_plugin(cli, tmp_path):
    command = tiny.train_command(tmp_path, "run", "--train_steps=3", "--beam_size=1", *PARTS)
    command.append("--noprotect")  # As in the paper's recipes.
    assert "Paper-style BLEU" in cli(*command, PLUGIN).out
    run, export = tmp_path / "run", tmp_path / "exports" / "run"
    (_, loss), (_, perplexity) = (tiny.metrics(run, key)[0] for key in ("loss", "perplexity"))
    assert loss == pytest.approx(3 * np.log(perplexity), rel=1e-4)
    translator = Translator.load(run)
    assert np.abs(translator.trained.weights["encoder/positions/slopes"] - 1).min() > 1e-3
    np.testing.assert_allclose(translator.attention(TEXTS[0]).cross.sum(-1), 1, atol=1e-5)
    expected = translator.n_best(TEXTS)
    assert "was near and is built in" in cli(*command, PLUGIN, "--attention=plain").err

    forget_plugins()
    assert Translator.load(export).n_best(TEXTS) == expected
    assert cli("compare", run, f"--output={tmp_path}/report.html").status == 0
    for needing in (
        ["train", f"--model_dir={run}"],
        ["export", f"--model_dir={run}", f"--export_dir={tmp_path}/again"],
        ["attention", f"--model_dir={export}", "--text=A dog."],
        ["attention", f"--model_dir={export}", "--text=A dog.", "--beam_size=3"],
    ):
        status, _, err = cli(*needing)
        assert (status, err.count("\n")) == (2, 1)
        assert all(flag in err for flag in [*PARTS[:3], "--plugin=FILE.py"])


def test_a_kernel_that_would_decode_wrongly_is_refused(plugged_in):
    with pytest.raises(UserError, match="--attention=by_order gives other logits"):
        check_plugged_in_parts(tiny.architecture(attention="by_order"))


@pytest.mark.parametrize("made", ["before", "at each call"])
def test_a_kernel_with_a_variable_that_would_never_train_is_refused(made):
    gain = tf.Variable(1.0)

    @t2t_keras.register("attention", "gained")
    def gained(query, key, value, visibility):
        factor = gain if made == "before" else tf.Variable(1.0)
        return plugins.find("attention", "plain")(query * factor, key, value, visibility)

    with pytest.raises(UserError, match="--attention=gained uses a variable of its own"):
        check_plugged_in_parts(tiny.architecture(attention="gained"))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "is not a Python file"),
        ("x = 1\nprint(y)", "line 2 fails with NameError"),
        ("def f(:", "SyntaxError"),
        ("import t2t_keras\nt2t_keras.register('norm', 'x')", "no kind 'norm'"),
        ("import t2t_keras\nt2t_keras.register('activation', 'relu')(abs)", "is built in"),
    ],
)
def test_a_faulty_plugin_gets_one_line(cli, tmp_path, code, message):
    if code:
        (tmp_path / "idea.py").write_text(code)
    status, _, err = cli("train", f"--plugin={tmp_path}/idea.py")
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


def test_our_own_parts_come_through_the_same_door():
    assert t2t_keras.Transformer and t2t_keras.train  # The imports register them.
    for kind in ("attention", "positions", "activation", "loss", "optimizer"):
        assert set(plugins.PARTS[kind]) == set(plugins.BUILT_IN[kind])


@pytest.fixture
def ideas(tmp_path, monkeypatch):
    """Saves the files that "Varying the model" makes, in the working folder."""
    monkeypatch.chdir(tmp_path)
    text = PAGE.read_text(encoding="utf-8")
    for name, content in re.findall(r"cat > (\S+) <<'EOF'\n(.*?)EOF", text, re.DOTALL):
        Path(name).write_text(content)


def test_the_page_shows_the_experts_as_the_examples_have_them():
    code, sweep = (tiny.ROOT / "examples" / f"experts.{kind}" for kind in ("py", "sweep"))
    page = PAGE.read_text(encoding="utf-8")
    assert "import keras" + code.read_text().partition("import keras")[2] in page
    assert re.sub(r"#.*\n", "", sweep.read_text()) in page


def test_the_ideas_of_the_page_decode_as_they_train(ideas, cli):
    status, out, _ = cli("sweep", "ideas.sweep", "--dry_run")
    counts = [int(count.replace(",", "")) for count in re.findall(r"\d[\d,]+", out)]
    assert (status, counts) == (0, [counts[0], counts[0], counts[0] + 2 * 4 * 2])
    check_plugged_in_parts(tiny.architecture(attention="cosine", positions="slopes"))


@pytest.mark.slow
def test_the_page_goes_from_an_idea_to_a_sweep(ideas, cli):
    run = ["--plugin=ideas.py", "--model_dir=runs/cosine"]
    assert cli("train", "--flagfile=quickstart", "--attention=cosine", *run).status == 0
    tested = json.loads(Path("runs/cosine/final/1/test_outputs.json").read_text())
    for side in ("sources", "references"):
        Path(side).write_text("\n".join(tested[side]), encoding="utf-8")
    for command in (["translate", *run], ["translate", "--model_dir=saved_models/cosine"]):
        forget_plugins()
        assert cli(*command, "--input=sources", "--output=outputs").status == 0
        scores = cli("evaluate", "--hypotheses=outputs", "--references=references", "--json").out
        print(command, json.loads(scores)["bleu"])
        assert json.loads(scores)["bleu"] > 90
    status, table, _ = cli("sweep", "ideas.sweep")
    print(table)
    assert status == 0
    assert [float(bleu) > 90 for bleu in re.findall(r"([\d.]+) ±", table)] == [True] * 3
