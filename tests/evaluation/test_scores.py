import math

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.evaluation import tokenizers
from t2t_keras.evaluation.scores import bleu, score


def test_a_real_system_gets_the_scores_of_the_sacrebleu_command(real_data):
    hypotheses, references = (
        (real_data / "scoring" / name).read_bytes().decode().removesuffix("\n").split("\n")
        for name in ("hypotheses.de", "references.de")
    )
    scores = score(hypotheses, [references], "de")
    assert (round(scores.bleu, 2), round(scores.chrf, 2)) == (29.82, 60.54)
    # As the Perl scripts of Tensor2Tensor's get_ende_bleu.sh give it.
    assert round(scores.tokenized_bleu, 2) == 30.53


def test_bleu_is_the_mean_of_four_precisions_times_the_brevity_penalty():
    expected = 100 * math.exp(1 - 7 / 6) * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25
    arguments = ["a b c d x f"], [["a b c d e f g"]]
    assert bleu(*arguments) == score(*arguments).bleu == pytest.approx(expected)


def test_chrf_weighs_recall_twice_as_much_as_precision():
    recall = sum((7 - n) / (8 - n) for n in range(1, 7)) / 6  # Precision is 1.
    assert score(["abcdef"], [["abcdefg"]]).chrf == pytest.approx(100 * 5 * recall / (4 + recall))


def test_any_of_several_references_counts():
    scores = score(["a b c d", "e f g h"], [["a b c d", "x x x x"], ["y y y y", "e f g h"]])
    assert scores.bleu == pytest.approx(100)
    assert scores.signature.startswith("nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|version:")
    assert scores.chrf_signature.startswith("nrefs:2|case:mixed|eff:yes|nc:6|nw:0|")


def test_tokenized_bleu_counts_a_compound_as_three_words():
    scores = score(["a b-c d e gut."], [["a b-x d e gut."]])
    assert scores.tokenized_bleu == pytest.approx(100 * (7 / 8 * 5 / 7 * 3 / 6 * 1 / 5) ** 0.25)


def test_tokenized_bleu_splits_compounds_in_german_alone():
    arguments = ["a b-c d e f g"], [["a b-x d e f g"]]
    assert score(*arguments, "fr").tokenized_bleu == pytest.approx(bleu(*arguments, "fr"))


def test_tokenized_bleu_replaces_the_quotes_of_the_output_and_not_those_of_the_reference():
    plain, curly = 'Er sagt "ja" dazu.', "Er sagt “ja” dazu."
    assert score([curly], [[plain]]).tokenized_bleu == pytest.approx(100)
    assert score([plain], [[curly]]).tokenized_bleu < 50


@pytest.mark.parametrize(
    "language", ["zh", "zh-TW", "ZH_cn", "zho_Hans", "cmn", "yue", "Chinese", "中文", ""]
)
def test_chinese_is_scored_by_character(language):
    scores = score(["我喜欢吃苹果"], [["我喜欢吃苹菜"]], language)
    assert "tok:zh" in scores.signature
    assert scores.bleu == pytest.approx(100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25)


JAPANESE, KOREAN = "私は毎朝学校へ行きます。", "저는 학교에 갑니다"


@pytest.mark.parametrize(
    ("languages", "text", "tokenizer"),
    [
        (["ja", "ja_JP", "jpn", "Japanese", ""], JAPANESE, "ja-mecab"),
        (["ko", "ko-KR", "kor", "Korean", ""], KOREAN, "ko-mecab"),
        (["th", ""], "ฉันไปโรงเรียน", "char"),
        (["de", ""], "Wir fahren morgen nach 東京.", "13a"),
    ],
)
def test_output_that_equals_its_reference_scores_100_in_any_script(languages, text, tokenizer):
    for language in languages:
        scores = score([text], [[text]], language)
        assert f"tok:{tokenizer}" in scores.signature
        assert scores.bleu == bleu([text], [[text]], language) == pytest.approx(100)


@pytest.mark.parametrize(
    ("language", "tokenizer"), [("Japanese", "ja"), ("kor_Hang", "ko"), ("Chinese", "zh")]
)
def test_the_language_counts_before_the_script(language, tokenizer):
    assert f"tok:{tokenizer}" in score(["OK"], [["OK"]], language).signature


def test_without_mecab_characters_are_counted_and_a_warning_says_so(monkeypatch, caplog):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    monkeypatch.setattr(tokenizers, "_installed", tokenizers._installed.__wrapped__)
    scores = score([JAPANESE], [[JAPANESE]], "ja")
    assert scores.bleu == pytest.approx(100) and "tok:char" in scores.signature
    assert "pip install 'sacrebleu[ja]'" in caplog.text


def test_blank_hypotheses_score_nothing():
    scores = score(["", ""], [["a b c d", "e f g h"]])
    assert (scores.bleu, scores.chrf, scores.tokenized_bleu) == (0, 0, 0)


@pytest.mark.parametrize("language", ["de", "ja", "zh"])
def test_sacrebleu_says_nothing(language, caplog, capfd):
    lines = ["this looks tokenised ."] * 200
    score(lines, [lines], language)
    assert not caplog.text and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("function", [score, bleu])
@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        (["a", "b", "c"], [["a", "b"]], "3 hypotheses but 2 lines in reference 1"),
        (["a"], [["a"], ["a", "b"]], "2 lines in reference 2"),
        (["a", "b"], [["a"], ["b"]], "not for each sentence"),
        (["ab", "cd"], ["ab", "cd"], "a string in place of a list"),
        ("ab", [["a", "b"]], "a string in place of a list"),
        ([], [[]], "no hypotheses"),
        (["a"], [], "no references"),
    ],
)
def test_input_that_sacrebleu_would_misread_is_refused(function, hypotheses, references, message):
    with pytest.raises(UserError, match=message):
        function(hypotheses, references)
