"""What a published model reads before a text: a language's token, or the words of a task."""

import asyncio
import shutil
from pathlib import Path

import numpy as np
import pytest
import sentencepiece

import t2t_keras
from t2t_keras import Translator, UserError
from t2t_keras.cli import train
from t2t_keras.cli.flags import parse
from t2t_keras.config.server import ServerConfig
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.pretrained.loading import open_model
from t2t_keras.server.errors import ApiError
from t2t_keras.server.service import Service
from t2t_keras.storage.directions import directions_of, in_each_direction
from t2t_keras.text.splitting import Hypothesis
from t2t_keras.training.settings import resolve
from tests import tiny
from tests.pretrained.translators import make_madlad, make_marian, make_t5, t5_logits

TWO = "The dog sleeps. The cat sings."
TASK = "the dog: "
ROMANCE_AND_ZH = "pt pt_br pt_BR pt_PT zh zh_CN zh_HK zh_tw zh_TW"


@pytest.fixture
def read(monkeypatch):
    """The texts that encoders read, each after its prefix. The answer is the source again."""
    texts = []

    def search(engine, sources, n_best, openings=()):
        source, target = engine.source, engine.target
        prefix = "".join(source.pieces[each] for each in source.prefix_ids).replace("▁", " ")
        texts.extend((prefix.strip(), source.decode(ids)) for ids in sources)
        return [[Hypothesis([*ids, target.end_id], -1.0)] for ids in sources]

    monkeypatch.setattr(CTranslate2Engine, "search", search)
    return texts


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return make_t5(tmp_path_factory.mktemp("models") / "bare", task_specific_params=None)


@pytest.fixture(scope="module")
def madlad(tmp_path_factory):
    return make_madlad(tmp_path_factory.mktemp("models") / "madlad")


@pytest.fixture(scope="module")
def tatoeba(tmp_path_factory):
    return with_tokens(tmp_path_factory.mktemp("models"), "por pob cmn cmn_Hans cmn_Hant yue_Hant")


def with_tokens(folder, languages):
    return make_marian(folder / "marian", [f">>{each}<<" for each in languages.split()])


def token_for(model, language):
    source = tiny.load(model, "en", language).vocabularies.source
    return source.pieces[source.prefix_ids[-1]]


def started(model, **settings):
    service = Service({"model": model}, ServerConfig(**settings))
    asyncio.run(service.watchers[0].refresh())
    return service


def ask(service, source, target, text):
    direction = service.choose(source, target, text)
    return asyncio.run(service.translate(direction, [text]))


@pytest.mark.parametrize(
    ("offered", "picked"),
    [
        ("por pob", {"pt-BR": "pob", "pob": "pob", "pt": "por", "PT-PT": "por"}),
        (ROMANCE_AND_ZH, {"pt-BR": "pt_BR", "pt_br": "pt_br", "ZH-HANT": "zh_TW", "zh": "zh"}),
        ("zh zhs zht zh_TW", {"ZH-HANT": "zht", "zh-Hans": "zhs"}),
        ("cmn cmn_Hans cmn_Hant", {"ZH-HANT": "cmn_Hant", "zh-CN": "cmn_Hans", "zh": "cmn_Hans"}),
    ],
)
def test_a_region_or_a_script_picks_its_token(tmp_path, offered, picked):
    model = with_tokens(tmp_path, offered)
    assert {language: token_for(model, language)[2:-2] for language in picked} == picked


def test_files_and_sync_pick_the_same_tokens(cli, tatoeba, read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = 'msgid ""\nmsgstr ""\n"Language: \\n"\n\n'
    Path("a.pot").write_text(f'{header}msgid "The dog sleeps."\nmsgstr ""\n')
    flags = [f"--model_dir={tatoeba}", "--target_lang=pt-BR", "--input=a.pot", "--output=one.po"]
    assert cli("translate", *flags).status == 0
    assert "Language: pt_BR" in Path("one.po").read_text()
    assert {prefix for prefix, _ in read} == {">>pob<<"}
    read.clear()
    t2t_keras.sync(files="a.pot,{lang}.po", target_lang="pt-BR,zh-Hant", model_dir=str(tatoeba))
    assert list(dict.fromkeys(prefix for prefix, _ in read)) == [">>pob<<", ">>cmn_Hant<<"]


def test_the_server_picks_and_lists_them_and_gives_no_other_script(tatoeba, read, tmp_path):
    service = started(tatoeba)
    assert {"pt", "pt-BR", "zh-Hans", "zh-Hant"} <= set(service.languages(1))
    for language, token in {"PT-BR": ">>pob<<", "ZH-HANT": ">>cmn_Hant<<"}.items():
        ask(service, "EN", language, "The dog sleeps.")
        assert read[-1][0] == token
    with pytest.raises(ApiError, match="not supported"):
        started(with_tokens(tmp_path, "cmn_Hans por")).choose("EN", "ZH-HANT")


@pytest.mark.parametrize(
    "line",
    [
        "* source languages: fr,es,pt_BR",
        "* source language(s): fra spa pob",
        "  - Source Language(s): fra spa pob",
    ],
)
def test_a_model_for_a_group_of_sources_has_those_of_its_card(tmp_path, line):
    model = make_marian(tmp_path / "marian", source_lang="ROMANCE")
    (model / "README.md").write_text(f"# A model\n\n{line}\n* target languages: de\n")
    service = started(model)
    assert service.languages(0) == ["es", "fr", "pt-BR"]
    assert service.watchers[0].model.signatures.input_name("serving_default") == "text"
    assert tiny.load(model).info.direction == ("", "de")  # It needs no --source_lang.
    with pytest.raises(UserError, match="cannot translate with --source_lang=ja"):
        tiny.load(model, "ja")


def test_a_target_that_is_a_rare_language_is_not_taken_for_any(marian, copy):
    folder = copy(marian)
    (folder / "tokenizer_config.json").write_text('{"target_lang": "bcl"}')
    with pytest.raises(UserError, match="any language to bcl"):
        tiny.load(folder, "en", "de")


def test_madlad_has_a_direction_for_each_token_that_names_a_language(madlad):
    model = open_model(madlad)
    assert " ".join(each.target for each in directions_of(model.info)) == "de no pt zh zh_Hant"
    picked = [token_for(madlad, language) for language in ("pt-BR", "ZH-HANT", "zh-CN", "nb")]
    assert picked == ["<2pt>", "<2zh_Hant>", "<2zh>", "<2no>"]
    with pytest.raises(UserError, match="cannot translate"):
        token_for(madlad, "ca")  # <2CA> is Canada.
    tables = {id(each.vocabularies.source.ids) for each in in_each_direction(model).values()}
    assert len(tables) == 1  # The real one has 450 directions and 256,000 tokens.


def test_a_server_of_madlad_needs_no_source_language(madlad, read):
    ask(started(madlad), "", "ZH-HANT", "The dog sleeps.")
    assert ("<2zh_Hant>", "The dog sleeps.") in read


def test_madlad_reads_its_token_as_sentencepiece_cuts_it_and_never_from_a_text(madlad):
    source, target = tiny.load(madlad, "en", "de").vocabularies
    theirs = sentencepiece.SentencePieceProcessor(str(madlad / "spiece.model"))
    assert source.framed(*source.encode([TWO])) == theirs.encode(f"<2de> {TWO}", add_eos=True)
    assert theirs["<2pt>"] not in source.encode(["<2pt> The dog"])[0]
    assert theirs["<2pt>"] in target.banned_ids
    assert (target.start_id, target.pad_id, target.end_id) == (0, 1, 2)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["tensorflow", "ctranslate2"])
def test_madlads_greedy_tokens_are_those_of_the_reference(madlad, engine):
    settings = {"engine": engine, "quantization": "float32", "beam_size": 1}
    translator = Translator.load(madlad, target_lang="de", **settings)
    source, target = translator.trained.vocabularies
    (ids,) = source.encode([TWO])
    ((best,),) = translator.engine.search([ids], 1)
    logits = t5_logits(madlad, source.framed(ids), [0, *best.ids[:8]])
    logits[:, target.banned_ids] = -np.inf
    assert logits.argmax(1).tolist() == best.ids[:9]


def test_a_t5_that_names_no_task_is_refused_without_a_prefix(cli, bare, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.pot").write_text('msgid "The dog sleeps."\nmsgstr ""\n')
    data = tiny.write_corpus(tmp_path, tiny.pairs(2))
    for command in (
        ["translate", "--input=a.pot"],
        ["evaluate", f"--test_data={data}"],
        ["export"],
        ["serve", "--port=0"],
        ["sync", "--files=a.pot,{lang}.po"],
    ):
        status, _, err = cli(*command, f"--model_dir={bare}", "--target_lang=de")
        assert status == 2 and "--prefix" in err, command


def test_a_prefix_with_a_target_language_translates_each_sentence(cli, bare, t5, read, tmp_path):
    data = tiny.write_corpus(tmp_path, [(TWO, "Der Hund")])
    flags = [f"--model_dir={bare}", f"--prefix={TASK}", "--target_lang=de"]
    assert cli("evaluate", *flags, f"--test_data={data}").status == 0
    assert {("the dog:", "The dog sleeps."), ("the dog:", "The cat sings.")} <= set(read)
    assert Translator.load(t5, prefix="a French: ").trained.info.direction == ("en", "fr")


@pytest.mark.parametrize("languages", [[], ["--source_lang=en", "--target_lang=en"]])
def test_under_any_other_prefix_a_line_is_read_whole_and_once(cli, t5, read, tmp_path, languages):
    (path := tmp_path / "text.txt").write_text(f"{TWO}\n")
    flags = [f"--model_dir={t5}", f"--prefix={TASK}", f"--input={path}", *languages]
    assert cli("translate", *flags, "--input_format=lines").out == f"{TWO}\n"
    assert read == [("the dog:", TWO)]  # A translation that copies its source is tried again.
    assert "add --target_lang" in cli("translate", *flags, "--input_format=po").err


def test_an_export_and_a_server_keep_the_prefix(cli, bare, read, tmp_path):
    flags = [f"--model_dir={bare}", f"--export_dir={tmp_path}", "--format=ctranslate2"]
    assert cli("export", *flags, f"--prefix={TASK}").status == 0
    Translator.load(tmp_path).translate([TWO])
    assert read == [("the dog:", TWO)]
    service = started(bare, prefix=TASK)
    read.clear()
    ask(service, "en", "en", TWO)
    assert read == [("the dog:", TWO)]


@pytest.mark.parametrize(
    ("prefix", "message"), [("{x}: ", "no token for {"), ("dog " * 300, "shorten it")]
)
def test_a_prefix_that_the_model_cannot_read_is_refused(bare, prefix, message):
    with pytest.raises(UserError, match=message):
        Translator.load(bare, prefix=prefix)


@pytest.mark.slow
def test_a_fine_tuned_model_keeps_its_prefix_and_so_does_its_child(cli, bare, read, tmp_path):
    text, _ = tiny.write_corpus(tmp_path).split(",")
    summaries = shutil.copy(tmp_path / "train.de", tmp_path / "summaries.en")
    flags = [*tiny.RUN_FLAGS, f"--train_data={text},{summaries}", "--train_steps=1", "--noexport"]

    def run(name, *more):
        return cli("train", *flags, f"--model_dir={tmp_path / name}", "--max_length=48", *more)

    assert run("run", f"--init_from={bare}", f"--prefix={TASK}").status == 0
    read.clear()
    Translator.load(tmp_path / "run").translate([TWO])
    assert read == [("the dog:", TWO)]
    assert "--prefix was" in run("run", f"--init_from={bare}", "--prefix=the cat").err
    assert "--init_from" in run("other", f"--prefix={TASK}").err
    given = parse([*flags, f"--init_from={tmp_path / 'run'}", "--protect"], train.FLAGS)
    child = resolve(train.make_config(given)).config
    assert (child.prefix, child.data.train_with_masks) == (TASK, False)
