import io
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from t2t_keras import Translator, UserError
from t2t_keras.evaluation.pictures import draw_attention, label_pieces, write_picture
from tests import tiny

TEXT, TRANSLATION = "The é$a$ <b>", "Der Bär"


@pytest.fixture(scope="module")
def translator():
    return Translator(tiny.untrained())


@pytest.fixture(scope="module")
def attention(translator):
    return translator.attention(TEXT, TRANSLATION)


def test_a_character_in_bytes_is_labelled_whole():
    assert label_pieces(["▁caf", "<0xC3>", "<0xA9>", "<0x09>"]) == ["▁caf", "·", "é", r"\t"]


def test_without_a_translation_it_draws_the_models_own(translator):
    pieces, vocabulary = translator.attention("The dog").target, tiny.vocabularies().target
    ids = [vocabulary.pieces.index(piece) for piece in pieces]
    assert [vocabulary.decode(ids)] == translator.translate(["The dog"])


def test_each_tile_is_its_layer_and_head(attention):
    for axes, weights in zip(draw_attention(attention).axes, attention[2:], strict=True):
        mosaic, (queries, keys) = axes.images[0].get_array(), weights.shape[2:]
        np.testing.assert_array_equal(mosaic[queries + 1 : -1, :keys], weights[1, 0])
        np.testing.assert_array_equal(mosaic[:queries, keys + 1 : -1], weights[0, 1])


def test_labels_stay_text_in_the_svg_and_the_page(attention, tmp_path):
    for name in ("a.svg", "a.html", "a.png"):
        write_picture(attention, tmp_path / name)
    labels = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    labels = "".join(labels.split()).replace("·", "").replace("▁", " ")
    assert TEXT in labels and TRANSLATION in labels
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    assert "&lt; b &gt;" in page and 'href="http' not in page
    assert imread(io.BytesIO((tmp_path / "a.png").read_bytes())).std() > 0.05


@pytest.mark.parametrize("text", [" ", "word " * 40])
def test_a_blank_or_long_text_is_refused(translator, text):
    with pytest.raises(UserError, match="give a sentence of 1 to 23"):
        translator.attention(text)
