import subprocess
import sys

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets.by_name import open_dataset
from t2t_keras.corpus.datasets.direction import choose_direction


def test_an_unknown_name_is_told_the_known_ones():
    with pytest.raises(UserError, match="--dataset=wmt14 .*builtin, multi30k or tfds:NAME/CONFIG"):
        open_dataset(DataConfig(dataset="wmt14"))


@pytest.mark.parametrize(
    ("source", "target", "direction"),
    [
        ("", "", ("en", "de")),
        ("de", "", ("de", "en")),
        ("", "en", ("de", "en")),
        ("", "fr", ("en", "fr")),
        ("fr", "de", ("fr", "de")),
    ],
)
def test_a_language_left_out_is_the_first_free_one(source, target, direction):
    config = DataConfig(source_lang=source, target_lang=target)
    assert choose_direction(config, ("en", "de", "fr")) == direction


@pytest.mark.parametrize(
    ("languages", "message"),
    [
        ({"target_lang": "fr"}, "no --target_lang=fr: give one of en, de"),
        ({"source_lang": "de", "target_lang": "de"}, "both de"),
    ],
)
def test_a_direction_that_the_data_set_lacks_is_refused(languages, message):
    with pytest.raises(UserError, match=message):
        open_dataset(DataConfig(dataset="builtin", **languages))


def test_data_sets_and_scores_do_not_import_tensorflow():
    script = """
import sys, t2t_keras.corpus.datasets.by_name, t2t_keras.evaluation.scores
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
