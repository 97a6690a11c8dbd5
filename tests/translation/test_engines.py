"""The CTranslate2 engine against the TensorFlow one, and the cache of its conversions."""

import dataclasses
import os
import signal
from pathlib import Path

import ctranslate2
import numpy as np
import pytest

from t2t_keras import Translator, UserError
from t2t_keras.engines import repeats
from t2t_keras.engines.choice import engine_name
from t2t_keras.engines.ctranslate2 import usable_cores
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.storage.ctranslate2 import converted
from t2t_keras.storage.published_cache import read_converted, write_converted
from tests import tiny
from tests.pretrained.translators import make_marian, make_t5

EXACT = {"engine": "ctranslate2", "quantization": "float32"}
TEXTS = [source for source, _ in tiny.pairs(12)] + ["dog", ""]


@pytest.fixture(scope="module")
def shipped():
    """As a run from nothing is, which names no engine."""
    return tiny.load(tiny.SHIPPED).with_decoding(engine="auto")


@pytest.fixture(scope="module")
def fast(tmp_path_factory, shipped):
    """The shipped model as a CTranslate2 export."""
    return export_ctranslate2(shipped, tmp_path_factory.mktemp("fast"), "float32")


@pytest.mark.parametrize("make", [None, make_t5, make_marian], ids=["ours", "t5", "marian"])
def test_greedy_text_scores_and_alignment_are_tensorflows(make, tmp_path):
    """Random weights never end, so each sentence also has to stop at a limit of its own."""
    trained = tiny.load(make(tmp_path / "m"), "en", "de") if make else tiny.untrained()
    trained = trained.with_decoding(beam_size=1, extra_length=4, no_repeat_ngram=2)
    ours = Translator(trained.with_decoding(engine="tensorflow"))
    theirs = Translator(trained.with_decoding(**EXACT))
    assert theirs.translate(TEXTS) == ours.translate(TEXTS)
    source, target = trained.vocabularies
    pair = source.framed(*source.encode(["The dog."])), target.framed(*target.encode(["Der Hund."]))
    pairs = [pair, (source.framed(*source.encode(TEXTS[:1])), pair[1][1:])]  # Of other lengths.
    for their, our in zip(theirs.engine.align(pairs), ours.engine.align(pairs), strict=True):
        np.testing.assert_allclose(their, our, atol=1e-4)


def test_a_beam_has_tensorflows_text_and_the_papers_scores(shipped):
    ours, theirs = Translator(shipped), Translator(shipped.with_decoding(**EXACT))
    texts = ["Where is the station?", "I like dogs. They are loyal.", "We went home early."]
    for own, other in zip(ours.n_best(texts), theirs.n_best(texts), strict=True):
        assert other[0] == (own[0].text, pytest.approx(own[0].score, abs=1e-3))
        assert len(other) > 1 and sorted(other, key=lambda each: -each.score) == other
    source, target = shipped.vocabularies
    pairs = [(source.framed(ids), target.framed(ids[:3])) for ids in source.encode(texts)]
    np.testing.assert_allclose(theirs.engine.score(pairs), ours.engine.score(pairs), atol=0.01)


def test_a_search_goes_on_from_each_sources_opening_on_both_engines(shipped):
    greedy, (source, target) = shipped.with_decoding(beam_size=1), shipped.vocabularies
    sources = source.encode(["Where is the station?", "We went home early."])
    openings = target.encode(["Sag mir, wo", "Früh"])
    ours = Translator(greedy).engine.search(sources, 1, openings)
    theirs = Translator(greedy.with_decoding(**EXACT)).engine.search(sources, 1, openings)
    for opening, (own,), (other,) in zip(openings, ours, theirs, strict=True):
        assert own.ids[: len(opening)] == opening and len(own.ids) > len(opening) + 1
        assert other == (own.ids, pytest.approx(own.score, abs=1e-3))


def test_a_search_that_is_cut_is_scored_with_its_end_piece(shipped):
    cut = shipped.with_decoding(extra_length=1, beam_size=1, **EXACT)
    source, target = cut.vocabularies
    engine = Translator(cut).engine
    sources = source.encode(["Why?", "unhappily", "Go.", "He says that we must not stay here."])
    results = [found[0] for found in engine.search(sources, 1)]
    spare = [len(ids) + 2 - len(each.ids) for ids, each in zip(sources, results, strict=True)]
    assert min(spare) == 0
    for ids, (output, score) in zip(sources, results, strict=True):
        (total,) = engine.score([(source.framed(ids), output)])
        penalty = ((5 + len(output)) / 6) ** cut.info.decoding.alpha
        assert output[-1] == target.end_id and score == pytest.approx(total / penalty, abs=0.01)


def test_each_kind_of_model_has_its_default_engine(shipped, fast, tmp_path):
    published = Translator.load(make_marian(tmp_path / "marian")).trained
    kinds = [shipped, Translator.load(fast).trained, published]
    assert list(map(engine_name, kinds)) == ["tensorflow", "ctranslate2", "ctranslate2"]
    assert Translator.load(fast).trained.info.decoding.search == shipped.info.decoding.search


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["attention", "--text=a"], "only that engine can open"),
        (["translate", "--engine=tensorflow", "--input=/dev/null"], "only that engine can open"),
        (["export"], "only that engine can open"),
        (["evaluate", "--dataset=builtin", "--test_data=a.tsv"], "remove one"),
    ],
)
def test_what_an_export_cannot_do_gets_one_line(cli, fast, flags, message):
    status, out, err = cli(*flags, f"--model_dir={fast}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_an_export_is_no_parent(cli, fast, tmp_path):
    outcome = cli(*tiny.train_command(tmp_path, "run", f"--init_from={fast}"))
    assert outcome.status == 2 and "may be quantised" in outcome.err


def test_an_engine_that_cannot_follow_the_settings_says_why():
    with pytest.raises(UserError, match="a parser's search for trees: give --engine=tensorflow"):
        Translator(tiny.untrained_parser().with_decoding(engine="ctranslate2"))
    with pytest.raises(UserError, match="int8 needs --engine=ctranslate2"):
        Translator.load(tiny.SHIPPED, engine="auto", quantization="int8")


def test_a_data_sets_test_split_is_scored_without_files(cli, fast):
    outcome = cli("evaluate", f"--model_dir={fast}", "--dataset=builtin", "--beam_size=1")
    assert outcome.status == 0 and outcome.out.startswith("BLEU ")
    assert "test pairs, en to de" in outcome.err


def test_new_weights_under_the_same_name_and_time_are_converted_anew(tmp_path):
    model, folders = tiny.untrained(), []
    for factor in (1, 1, 2):
        weights = {name: array * factor for name, array in model.weights.items()}
        write_converted(tmp_path, dataclasses.replace(model, weights=weights))
        os.utime(tmp_path / "weights.npz", (0, 0))
        folders.append(converted(read_converted(tmp_path), "float32"))
    assert folders[0] == folders[1] != folders[2]


def test_racing_and_killed_conversions_leave_a_cache_that_works(tmp_path):
    (tmp_path / "in").write_text("The dog sleeps.\n")
    model = make_marian(tmp_path / "marian")
    command = ["translate", f"--model_dir={model}", f"--input={tmp_path}/in", "--extra_length=3"]
    options = {"hidden": ["tensorflow", "keras"], "T2T_KERAS_CACHE": str(tmp_path / "cache")}
    kill = (
        "import os, ctranslate2.specs as specs\n"
        "specs.TransformerSpec.save = lambda self, folder: "
        "(open(f'{folder}/model.bin', 'w').write('cut'), os.kill(os.getpid(), 9))"
    )
    tiny.finish(tiny.start(command, setup=kill, **options), -signal.SIGKILL)
    racers = [tiny.start(command, **options) for _ in range(2)]
    (first, first_err), (second, second_err) = map(tiny.finish, racers)
    assert first == second != ""
    assert (first_err + second_err).count("Converting the model") == 1


def test_a_pipe_gets_each_answer_before_its_next_line_without_tensorflow(fast):
    process = tiny.start(["translate", f"--model_dir={fast}"], ["tensorflow", "keras"], pipe=True)
    for line in ("Where is the station?", "Good morning!"):
        print(line, file=process.stdin, flush=True)
        assert process.stdout.readline().strip() == Translator.load(fast).translate([line])[0]
    assert tiny.finish(process) == ("", "")


def test_a_repeated_line_is_searched_once_in_bounded_memory(fast, monkeypatch):
    translator, searched = Translator.load(fast, batch_size=1), []
    search = translator.engine.search
    translator.engine.search = lambda ids, *rest: searched.extend(ids) or search(ids, *rest)
    assert len(set(translator.translate(["Hello.", "Thanks."] * 100))) == len(searched) == 2
    monkeypatch.setattr(repeats, "REMEMBERED", 3)
    remembering = repeats.RememberingSearch(translator.engine, 1)
    assert len(remembering([[piece] for piece in range(300, 310)])) == 10
    assert len(remembering.known) == 3


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 16)])
def test_workers_keep_to_the_containers_share_of_the_cores(monkeypatch, tmp_path, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("t2t_keras.engines.ctranslate2.CPU_QUOTA", Path(tmp_path / "cpu.max"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert usable_cores() == cores


def test_a_gpu_is_taken_and_one_that_fails_gets_a_notice(fast, monkeypatch, caplog):
    devices, real = [], ctranslate2.Translator

    def open_on(folder, device, **options):
        devices.append(device)
        if device == "cuda" and len(devices) > 1:
            raise RuntimeError("Library libcublas.so.12 is not found")
        return real(folder, "cpu", **options)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float32"})
    monkeypatch.setattr(ctranslate2, "Translator", open_on)
    assert Translator.load(fast).translate(["Hi."]) == Translator.load(fast).translate(["Hi."])
    assert devices == ["cuda", "cuda", "cpu"]
    assert "libcublas.so.12 is not found), so it runs on the CPU" in caplog.text


def test_pips_cublas_is_loaded_before_the_gpu_is_tried(fast, monkeypatch, caplog, tmp_path):
    library = tmp_path / "nvidia" / "cublas" / "lib" / "libcublas.so.12"
    library.parent.mkdir(parents=True)
    library.write_bytes(b"damaged")  # So the system's loader names the file that it was given.
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    assert Translator.load(fast).engine.translator.device == "cpu"
    assert str(library) in caplog.text


@pytest.mark.parametrize("fault", [KeyboardInterrupt, UserError("A fault.")])
def test_a_broken_off_output_keeps_the_old_file_and_the_finished_lines(
    cli, fast, tmp_path, monkeypatch, fault
):
    results = Translator.results

    def break_off(*arguments, **options):
        yield next(results(*arguments, **options))
        raise fault

    (tmp_path / "in").write_text("Hello.\nThanks.\n")
    (tmp_path / "out").write_text("earlier\n")
    first = Translator.load(fast).translate(["Hello."])
    monkeypatch.setattr(Translator, "results", break_off)
    for name in ("out.partial", "out.partial1"):
        files = f"--input={tmp_path}/in", f"--output={tmp_path}/out"
        outcome = cli("translate", f"--model_dir={fast}", *files)
        assert outcome.status and f"are in {tmp_path / name}." in outcome.err
        assert (tmp_path / name).read_text().splitlines() == first
    assert (tmp_path / "out").read_text() == "earlier\n"


def test_in_int8_a_sentence_has_the_same_beam_and_attention_in_any_batch(shipped):
    engine = Translator(shipped.with_decoding(engine="ctranslate2", quantization="int8")).engine
    engine.fills_workers, source = False, shipped.vocabularies.source
    sources = source.encode([*TEXTS[:-1], " ".join(TEXTS[:3])])
    beams = engine.search(sources, 4)
    assert beams == [engine.search([ids], 4)[0] for ids in sources]
    pairs = [(source.framed(ids), beam[0].ids) for ids, beam in zip(sources, beams, strict=True)]
    np.testing.assert_equal(engine.align(pairs), [engine.align([each])[0] for each in pairs])
