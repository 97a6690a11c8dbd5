"""Weights, directions, teachers, scorers and augmentation, from flags to the pairs of an update."""

import itertools
import shutil
from collections import Counter
from pathlib import Path

import pytest
import tensorflow as tf

from t2t_keras import Translator
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.evaluation.perplexity import cross_entropy
from t2t_keras.experiments.compared import retest_runs
from t2t_keras.export.signatures import Signatures
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.data import synthetic
from t2t_keras.training.data.updates import Place, Updates
from t2t_keras.translation.scoring import Likelihood
from tests import tiny
from tests.export.served import serving

TEACHER = f"--teacher={tiny.SHIPPED}", "--source_text=more.en"
LINES = [f"{who} {what}." for who in ("I like", "We have", "They want") for what in ("tea", "cats")]


@pytest.fixture
def prepared(prepared):
    Path("more.en").write_text("\n".join(LINES))
    return prepared


def epoch(run, number=0):
    """Each pair as its tags, its source and its target."""
    block, pieces = run.records.read(run.records.of_epoch(number, 1)), run.vocabularies.source
    for starts, lengths in zip(block.starts, block.lengths, strict=True):
        source, target = (block.ids[a : a + n] for a, n in zip(starts, lengths, strict=True))
        tags = [pieces.pieces[each] for each in source if each in pieces.banned_ids]
        yield "".join(tags), pieces.decode(source), pieces.decode(target)


def write_other(count, name="other", languages=("en", "de")):
    for language in languages:
        Path(f"{name}.{language}").write_text("".join(f"{language} {n}\n" for n in range(count)))
    return ",".join(f"{name}.{language}" for language in languages)


def test_weights_give_the_ratio_and_every_pair_its_turn(prepared):
    run = prepared("--train_weights=4,1", data=["train.en,train.de", write_other(96)])
    epochs = [Counter(source for _, source, _ in epoch(run, n)) for n in range(2)]
    others = [Counter({s: n for s, n in each.items() if s.startswith("en ")}) for each in epochs]
    assert [each.total() for each in epochs] == [192 + 48] * 2 == [len(run.records)] * 2
    assert others[0] + others[1] == Counter(f"en {n}" for n in range(96))
    assert not any(source.startswith("en ") for source, _ in run.texts.dev + run.texts.test)


def test_the_vocabulary_learns_the_masks_and_not_what_they_hide(prepared, tmp_path):
    pairs = [(f"{source} %(qqq)s", f"{target} %(qqq)s") for source, target in tiny.pairs(200)]
    tiny.write_corpus(tmp_path, pairs)
    plain, masked = (" ".join(prepared(*x).vocabularies.source.pieces) for x in ([], ["--protect"]))
    assert "qqq" in plain and "qqq" not in masked
    assert "▁X" in masked and "▁X" not in plain


def test_a_mixed_run_resumes_with_the_same_updates(prepared):
    run = prepared("--train_weights=1,2", data=["train.en,train.de", write_other(50)])

    def updates(place, count):
        stream = Updates(run.records, run.info.settings.training).starting_at(place)
        return [(u["source"].tolist(), place) for u, place in itertools.islice(stream, count)]

    whole = updates(Place(), 80)
    assert whole[-1][1].epoch > 1 and updates(whole[40][1], 39) == whole[41:]


def test_each_direction_finds_its_pairs_in_any_file(prepared):
    rows = [f"fr {n},en {n},de {n}\n" for n in range(100, 200)]
    Path("all.csv").write_text("".join(["fr,en,de\n", *rows]))
    data = "all.csv", write_other(100, languages=("fr", "en")), write_other(9, "x", ("en", "it"))
    run = prepared("--language_pairs=en-de,en-fr,de-en", data=data)
    pairs = list(epoch(run))
    kinds = Counter((tag, source[:2], target[:2]) for tag, source, target in pairs)
    assert set(kinds) == {(">>de<<", "en", "de"), (">>fr<<", "en", "fr"), (">>en<<", "de", "en")}
    assert all(source[2:] == target[2:] for _, source, target in pairs)
    assert kinds[">>fr<<", "en", "fr"] > 150
    held = {text for pair in run.texts.dev + run.texts.test for text in pair}
    assert len(run.texts.dev) == 12 and not held & {text for pair in pairs for text in pair}


def test_a_tag_in_a_users_text_stays_text(prepared):
    pieces = prepared("--language_pairs=en-de,de-en").vocabularies.source
    (ids,) = pieces.encode([">>de<< a"])
    assert pieces.pieces.index(">>de<<") not in ids and pieces.decode(ids) == ">>de<< a"


def test_the_tag_of_a_lone_direction_is_in_its_export(begin):
    assert begin("--language_pairs=en-de").status == 0
    source = Signatures(RunFolder("runs/a").trained_model()).trained.vocabularies.source
    assert [source.pieces[each] for each in source.prefix_ids] == [">>de<<"]


def test_compare_tests_the_direction_that_it_is_given(begin):
    assert begin("--language_pairs=en-de,de-en").status == 0
    data = tiny.write_corpus(Path(), tiny.pairs(2), "few")
    (run,) = retest_runs(["runs/a"], [data], {"source_lang": "en", "target_lang": "de"})
    translator = Translator.load("runs/a", target_lang="de")
    assert run.test_loss == pytest.approx(cross_entropy(translator, tiny.pairs(2)))


def test_a_parents_own_direction_stays_without_a_tag(prepared):
    run = prepared(f"--init_from={tiny.SHIPPED}", "--language_pairs=en-de,de-en")
    assert run.info.directions == {"en>de": "", "de>en": ">>en<<"}


def test_a_parent_takes_the_window_that_the_local_kernel_needs(prepared):
    run = prepared(f"--init_from={tiny.SHIPPED}", "--attention=local", "--window=8")
    assert run.info.architecture.decoder.window == 8


def test_another_run_in_the_folder_is_named_before_any_line_is_translated(begin):
    Path("more.en").write_text("\n".join(LINES))
    assert begin("--augment").status == 0
    assert "--teacher was unset" in begin("--augment", *TEACHER).err
    assert not Path("runs/a/answers").exists()
    assert "--data_seed was" in begin("--augment", "--data_seed=77").err


def test_a_teachers_pairs_join_without_flagged_repeated_or_held_out_lines(prepared):
    held = prepared().texts
    lines = [*LINES, LINES[0], "", held.dev[0].source, held.test[0].source, "Exit"]
    Path("more.en").write_text("\n".join(lines))
    run = prepared(*TEACHER, "--test_on_dev")
    expected = Translator.load(tiny.SHIPPED, engine="ctranslate2").translate(LINES)
    assert list(run.texts.parts[1].texts.train()) == list(zip(LINES, expected, strict=True))
    assert run.info.corpus.name == "train.en, train.de; more.en translated by en_de"


def test_a_teacher_is_converted_under_the_cache_dir(prepared):
    prepared(*TEACHER, "--cache_dir=elsewhere")
    assert len(list(Path("elsewhere/ctranslate2").glob("*/model.bin"))) == 1


def test_pairs_that_are_translated_back_are_turned_and_tagged(prepared):
    back = f"--back_translator={tiny.SHIPPED}", "--target_text=more.en"
    pairs = list(epoch(prepared(*back, data=["train.de,train.en"])))
    assert [target for tag, _, target in pairs if tag == ">>back<<"] != []
    assert (">>back<<", "Ich mag Tee.", "I like tea.") in pairs
    assert Counter(tag for tag, *_ in pairs) == {"": 192, ">>back<<": len(LINES)}


def test_no_line_is_translated_twice_after_a_kill(prepared, monkeypatch):
    asked, translate = [], Translator.translate

    def dying(self, texts, **options):
        if len(asked) == 4 and not Path("died").exists():
            Path("died").touch()
            raise KeyboardInterrupt
        asked.extend(texts)
        return translate(self, texts, **options)

    monkeypatch.setattr(synthetic, "CHUNK_LINES", 2)
    monkeypatch.setattr(Translator, "translate", dying)
    with pytest.raises(KeyboardInterrupt):
        prepared(*TEACHER)
    with next(Path("runs/a/answers").iterdir()).open("a") as file:
        file.write('{"line": "They wa')
    for _ in range(2):
        assert [pair.source for pair in prepared(*TEACHER).texts.parts[1].texts.train()] == LINES
    assert asked == LINES


def test_a_run_resumes_elsewhere_without_its_teacher(begin, tmp_path):
    Path("more.en").write_text("\n".join(LINES))
    shutil.copytree(tiny.SHIPPED, "teacher")
    more = (
        "--teacher=teacher",
        "--source_text=more.en",
        "--augment",
        f"--save_to=file://{tmp_path}/far",
    )
    assert begin(*more).status == 0
    shutil.rmtree("teacher")
    shutil.rmtree("runs")
    status, _, err = begin(*more, "--train_steps=3", f"--cache_dir={tmp_path}/new")
    assert status == 0 and "Resuming at step 2" in err
    assert "holds another run" in begin(*more, "--noaugment").err


def test_a_teachers_pairs_may_be_all_the_data(prepared):
    run = prepared(
        *TEACHER, "--dev_data=train.en,train.de", "--test_data=train.en,train.de", data=[]
    )
    assert [source for _, source, _ in epoch(run)] == LINES


def test_the_pairs_that_a_scorer_finds_worst_are_dropped_and_shown(prepared, caplog):
    german = Translator.load(tiny.SHIPPED, engine="ctranslate2").translate(LINES)
    wrong = [("I am here.", "Der Zug fährt ab."), ("Thank you.", "Wo ist mein Schlüssel?")]
    good = list(zip(LINES, german, strict=True))
    data = tiny.write_corpus(Path(), [wrong[0], *good, wrong[1]], "noisy")
    held = "--dev_data=train.en,train.de", "--test_data=train.en,train.de"
    with caplog.at_level("INFO", "t2t_keras"):
        run = prepared("--drop_worst=0.25", f"--scorer={tiny.SHIPPED}", *held, data=[data])
    assert [pair[1:] for pair in epoch(run)] == good
    assert all(repr(target) in caplog.text for _, target in wrong)


def test_the_scorer_sees_the_masks_that_training_will(prepared, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "t2t_keras.training.data.filtering.likelihoods",
        lambda model, engine, pairs: (seen.append(pair) or Likelihood(0.0, 1) for pair in pairs),
    )
    data = tiny.write_corpus(Path(), [("Hi, {name}!", "Hallo, {name}!"), ("Yes.", "Ja.")], "few")
    held = "--dev_data=train.en,train.de", "--test_data=train.en,train.de"
    prepared("--drop_worst=0.5", f"--scorer={tiny.SHIPPED}", "--protect", *held, data=[data])
    assert seen[0] == ("Hi, X1!", "Hallo, X1!")


@pytest.mark.parametrize(
    ("more", "mend"),
    [
        ("--train_weights=3,1", "one weight for each --train_data"),
        ("--train_weights=0", "numbers above 0"),
        ("--drop_worst=0.1", "needs --scorer"),
        ("--source_text=train.en", "needs --teacher"),
        ("--language_pairs=en-pt-BR", "en-pt_BR"),
        ("--language_pairs=en-de,en-fr", "No --train_data has pairs for en-fr"),
        ("--language_pairs=en-de,de-en --train_data=bare.tsv", "does not name its languages"),
        ("--language_pairs=en-de --train_data=bare.tsv,train.de", "give them suffixes"),
        (
            f"--back_translator={tiny.SHIPPED} --target_text=train.de"
            " --source_lang=en --target_lang=de",
            "does not translate de to en",
        ),
        (f"--back_translator={tiny.SHIPPED} --target_text=train.de", "does not translate de to en"),
    ],
)
def test_a_wrong_flag_gets_its_mend(begin, more, mend):
    Path("bare.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in tiny.pairs(200)))
    status, _, err = begin(*more.split())
    assert status == 2 and mend in err.splitlines()[-1]


@pytest.mark.slow
def test_one_model_translates_in_each_direction_wherever_it_runs(cli, tmp_path):
    """The two targets of a source differ, so only the tag tells which is wanted."""
    sources = [source for source, _ in generate()[:300]]
    for language, lines in (("en", sources), ("de", ["Ja."] * 300), ("fr", ["Mais oui."] * 300)):
        lines = [
            f"{line} {n}" if language != "en" and n > 99 else line for n, line in enumerate(lines)
        ]
        (tmp_path / f"all.{language}").write_text("\n".join(lines))
    run, export = tmp_path / "run", tmp_path / "export"
    status, out, _ = cli(
        "train",
        *tiny.RUN_FLAGS,
        *(f"--train_data={tmp_path}/all.en,{tmp_path}/all.{each}" for each in ("de", "fr")),
        *("--language_pairs=en-de,en-fr", "--train_steps=150", "--dropout=0"),
        *(f"--model_dir={run}", f"--export_dir={export}"),
    )
    assert status == 0 and "  en-de: BLEU" in out and "  en-fr: BLEU" in out
    assert tiny.metrics(run, "dev_bleu_en-fr") and tiny.metrics(run, "test_chrf_en-de")
    assert "en to de or fr" in cli("translate", f"--model_dir={run}").err
    cli("export", f"--model_dir={run}", "--format=ctranslate2", f"--export_dir={tmp_path}/fast")
    cli(
        "export",
        f"--model_dir={run}",
        "--format=ctranslate2",
        f"--export_dir={tmp_path}/fr",
        "--target_lang=fr",
    )
    assert Translator.load(tmp_path / "fr").translate(sources[:1])[0].startswith("Mais")
    signatures = tf.saved_model.load(str(export / "1")).signatures
    for language, word in (("de", "Ja"), ("fr", "Mais")):
        for model in (run, export, tmp_path / "fast"):
            (text,) = Translator.load(model, target_lang=language).translate(sources[:1])
            assert text.startswith(word)
        (text,) = signatures[f"en-{language}"](text=sources[:1])["translation"].numpy()
        assert text.decode().startswith(word)
    for engine in ("tensorflow", "ctranslate2"):
        with serving(export, f"--engine={engine}") as server:
            for language, word in (("de", "Ja"), ("fr", "Mais")):
                asked = {"source": "en", "target": language}
                answer = server.ask("/translate", asked | {"q": sources[0]}).json
                assert answer["translatedText"].startswith(word)
                pair = {"text": sources[0], "translation": answer["translatedText"]}
                attention = server.ask("/page/attention", asked | pair).json
                assert attention["source"] == sources[0].split()
                assert sum(attention["shares"][0]) == pytest.approx(1, abs=0.02)
                body = {"instances": sources[:1], "signature_name": f"en-{language}"}
                (row,) = server.ask("/v1/models/export:predict", body).json["predictions"]
                assert row["translation"].startswith(word)
