import numpy as np
import pytest
import sacrebleu

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.run import RunConfig
from t2t_keras.evaluation.metrics import bootstrap, measure

REFERENCES = [f"line {number}" for number in range(1000)]


@pytest.fixture
def register(monkeypatch):
    return lambda function: monkeypatch.setitem(plugins.PARTS["metric"], "mine", function)


def right_on(share, seed):
    is_right = np.random.default_rng(seed).random(len(REFERENCES)) < share
    return np.where(is_right, REFERENCES, "other").tolist()


def test_a_registered_metric_gets_the_interval_and_the_test_of_a_binomial(register):
    register(lambda outputs, references: np.mean(np.equal(outputs, references)))
    first, better, alike = right_on(0.5, 0), right_on(0.65, 1), right_on(0.5, 0)
    alike[:4] = REFERENCES[:2] + ["other"] * 2
    tests = bootstrap("mine", [first, better, alike, first], REFERENCES)
    assert tests[0] == (pytest.approx(1.96 * (0.25 / 1000) ** 0.5, rel=0.2), None)
    assert tests[1].p_value < 0.01 and tests[2].p_value > 0.2 and tests[3].p_value == 1


def test_chrf_sees_a_gain_within_words_that_bleu_cannot():
    references = [f"Haustüren Nummer{number} bleiben geschlossen" for number in range(30)]
    far, near = ([text] * 30 for text in ("a b c d", "Haustür Nummer bleibt schlossen"))
    assert measure("chrf", near, references) == sacrebleu.corpus_chrf(near, [references]).score
    assert bootstrap("chrf", [far, near], references)[1].p_value < 0.01
    assert bootstrap("bleu", [far, near], references)[1].p_value == 1


@pytest.mark.parametrize("function", [lambda a: 1, lambda a, b: [1, 2], lambda a, b: float("nan")])
def test_a_faulty_metric_gets_one_line(register, function):
    register(function)
    with pytest.raises(UserError, match=r"^--metric=mine .* one finite number\.$"):
        measure("mine", ["a"], ["a"])


@pytest.mark.parametrize("task, metric", [("translation", "f1"), ("parsing", "chrf")])
def test_a_metric_of_another_task_is_refused(task, metric):
    with pytest.raises(UserError, match=f"no score of {task}"):
        RunConfig.from_values({"task": task, "metric": metric})
