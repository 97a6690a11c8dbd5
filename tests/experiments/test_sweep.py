import json
import re
import shutil
import signal
import statistics
from pathlib import Path

import pytest
import sacrebleu
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from t2t_keras.cli import flags, sweep, train
from t2t_keras.evaluation.scores import bleu
from t2t_keras.storage.runs import Outputs, RunFolder
from t2t_keras.training.settings import resolve
from tests import tiny

VARIANTS = """
[base]
[odd_heads]
--num_heads=3
[no_pairs]
--max_length=4
[wide]
--d_ff=24
"""


def write_sweep(folder, variants=VARIANTS, steps=4):
    lines = [*tiny.RUN_FLAGS, f"--train_steps={steps}", "--noexport", variants]
    (folder / "a.sweep").write_text("\n".join(lines))
    data = tiny.write_corpus(folder, [(f"<b>{s}", t) for s, t in tiny.pairs(200)])
    return ["sweep", folder / "a.sweep", f"--train_data={data}", f"--model_dir={folder}/runs"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return folder / "runs", *tiny.finish(tiny.start(write_sweep(folder)), status=2)


def table(markdown):
    header, _, *rows = (line[2:-2].split(" | ") for line in markdown.splitlines())
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_it_goes_on_past_failures_names_them_and_reports_the_rest(swept):
    runs, out, err = swept
    assert "error: odd_heads, no_pairs failed" in err
    assert "does not divide --d_model" in err and "longer than --max_length=4" in err
    assert list(table(out)) == ["base", "wide"]
    assert (runs / "report.md").read_text(encoding="utf-8") == out


def test_the_table_has_what_the_runs_logged(swept):
    runs, out, err = swept
    row = table(out)["wide"]
    assert row["settings that differ from the first"] == "d_ff=24"
    assert f"Training {row['parameters']} parameters" in err
    assert row["BLEU"].startswith(f"{tiny.metrics(runs / 'wide', 'test_bleu')[0][1]:.2f} ± ")
    assert row["dev perplexity"] == f"{tiny.metrics(runs / 'wide', 'dev_perplexity')[-1][1]:.2f}"
    assert float(row["FLOPs"]) > float(table(out)["base"]["FLOPs"]) > 0


def test_each_variant_is_saved_to_a_url_of_its_own(cli, tmp_path, monkeypatch):
    urls = []
    monkeypatch.setattr(sweep, "_train_in_own_process", lambda c, plugins: urls.append(c.save_to))
    cli(*write_sweep(tmp_path, "[a]\n[b]"), "--save_to=memory://runs/")
    assert urls == ["memory://runs/a", "memory://runs/b"]


def test_the_page_stands_alone_and_text_stays_text(swept):
    page = (swept[0] / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert "<svg" in page and "BLEU by sentence length" in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


def test_tensorboard_has_a_picture_of_attention(swept):
    events = EventAccumulator(str(swept[0] / "base" / "tensorboard")).Reload()
    (event,) = events.Tensors("attention")
    assert event.tensor_proto.string_val[-1].startswith(b"\x89PNG")


@pytest.mark.slow
def test_compare_scores_another_test_set_as_evaluate_does(swept, cli, tmp_path):
    data, run = tiny.write_corpus(tmp_path, tiny.pairs(6)), swept[0] / "base"
    out = cli("compare", run, f"--test_data={data}", f"--output={tmp_path}/r.html").out
    scores = json.loads(cli("evaluate", f"--model_dir={run}", f"--test_data={data}", "--json").out)
    assert table(out)["base"]["BLEU"].startswith(f"{scores['bleu']:.2f}")
    assert 2.71828 ** float(table(out)["base"]["test loss"]) == pytest.approx(
        scores["perplexity"], rel=1e-3
    )


def test_compare_takes_stored_output_and_refuses_two_test_sets(swept, cli, tmp_path):
    for name in ("base", "wide"):
        shutil.copytree(swept[0] / name, tmp_path / name)
    command = ["compare", tmp_path / "base", tmp_path / "wide", f"--output={tmp_path}/r.html"]
    path = tmp_path / "wide/final/1/test_outputs.json"
    stored = json.loads(path.read_text())
    better = [line.rsplit(" ", 1)[0] for line in stored["references"]]
    path.write_text(json.dumps(stored | {"outputs": better}))
    expected = bleu(better, [stored["references"]])
    assert table(cli(*command).out)["wide"]["BLEU"].startswith(f"{expected:.2f}")
    path.write_text(json.dumps(stored | {"references": better}))
    assert "give --test_data" in cli(*command).err
    shutil.rmtree(tmp_path / "wide/final")
    assert table(cli(*command).out)["wide"]["BLEU"] == "has not ended"


@pytest.fixture
def seeded_sweep(swept, cli, monkeypatch, tmp_path):
    """A sweep whose runs are copies. A higher seed drops more words, and so does a lower d_ff."""
    sources, references = map(list, zip(*tiny.pairs(100), strict=True))

    def outputs(d_ff, seed):
        wrong = 60 - d_ff + 3 * seed
        return [line.split(" ", 2)[-1] for line in references[:wrong]] + references[wrong:]

    def copy_run(config, plugins):
        run = shutil.copytree(swept[0] / "base", Path(config.model_dir), dirs_exist_ok=True)
        stored = json.loads((run / "config.json").read_text())
        d_ff, seed = config.model.d_ff, config.training.seed
        stored["settings"]["model"]["d_ff"], stored["settings"]["training"]["seed"] = d_ff, seed
        (run / "config.json").write_text(json.dumps(stored))
        RunFolder(run).write_outputs(Outputs(sources, references, outputs(d_ff, seed)))

    monkeypatch.setattr(sweep, "_train_in_own_process", copy_run)
    command = write_sweep(tmp_path, "[base]\n[near]\n--d_ff=17\n[wide]\n--d_ff=50")
    return lambda *flags: cli(*command, *flags), outputs, references


def test_seeds_give_each_system_a_mean_and_a_deviation_and_each_two_a_test(seeded_sweep):
    run, outputs, references = seeded_sweep
    report = json.loads(run("--seeds=1,2,3", "--json").out)
    assert [each["name"] for each in report["systems"]] == ["base", "near", "wide"]
    for name, metric in (("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)):
        scores = [metric(outputs(50, seed), [references]).score for seed in (1, 2, 3)]
        assert report["systems"][2][name]["mean"] == pytest.approx(statistics.mean(scores))
        assert report["systems"][2][name]["deviation"] == pytest.approx(statistics.stdev(scores))
    found = {(x["baseline"], x["system"]): x["bleu"]["p_value"] for x in report["comparisons"]}
    assert {pair: p < 0.05 for pair, p in found.items()} == {
        ("base", "near"): False,
        ("base", "wide"): True,
        ("near", "wide"): True,
    }


def test_no_seed_of_the_baseline_is_tested_against_the_baseline(seeded_sweep):
    out = seeded_sweep[0]("--seeds=1,2", "--only=base", "--only=wide").out
    runs, systems = map(table, out.split("\n\n"))
    assert len(runs) == 4 and "p" not in runs["base_seed_2"]
    assert systems["base"]["BLEU against base"] == "" and "±" in systems["base"]["chrF"]
    assert re.fullmatch(
        r"[\d.]+ higher \(p (=|under) 0\.0\d+\)", systems["wide"]["BLEU against base"]
    )


def test_seeds_beat_a_variants_seed_and_take_turns(cli, monkeypatch, tmp_path):
    command = write_sweep(tmp_path, "[a]\n--seed=9\n[a_seed_2]\n--seed=2\n[b]")
    seen = configs(cli, monkeypatch, *command, "--seeds=1,2")
    assert [(Path(each.model_dir).name, each.training.seed) for each in seen] == [
        ("a_seed_1", 1),
        ("b_seed_1", 1),
        ("a_seed_2", 2),
        ("b_seed_2", 2),
    ]


@pytest.mark.parametrize("wrong", [["--seeds=1,,x"], ["--seeds=1,2", "--seed=3"]])
def test_wrong_seeds_are_refused_before_any_run(cli, tmp_path, wrong):
    status, _, err = cli(*write_sweep(tmp_path), *wrong)
    assert status == 2 and "--seeds" in err and not (tmp_path / "runs").exists()


@pytest.mark.slow
def test_a_signal_saves_the_variant_and_starts_no_other(tmp_path):
    process = tiny.start(write_sweep(tmp_path, "[one]\n[two]", steps=10**6))
    next(line for line in process.stderr if line.startswith("step 2 "))
    process.send_signal(signal.SIGTERM)
    assert "Stopped and saved" in "".join(process.stderr)
    tiny.finish(process, status=143)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["one"]


def configs(cli, monkeypatch, *command):
    seen = []
    monkeypatch.setattr(
        sweep, "_train_in_own_process", lambda config, **_: seen.append(config) or 1
    )
    cli(*command)
    return seen


def test_a_variant_beats_the_shared_flags_and_the_command_line_beats_both(
    cli, monkeypatch, tmp_path
):
    command = write_sweep(tmp_path, "[a]\n--d_ff=9\n--seed=2\n[b]\n[c]")
    a, b = configs(cli, monkeypatch, *command, "--seed=5", "--only=a", "--only=b")
    assert (a.model.d_ff, b.model.d_ff, a.training.seed) == (9, 16, 5)
    assert train.make_config(flags.parse(a.to_flags(), train.FLAGS)).values() == a.values()


@pytest.mark.parametrize("own", [[], ["--beam_size=4", "--nosplit_sentences", "--max_length=256"]])
def test_a_variant_takes_from_its_parent_what_it_would_alone(own):
    def parsed(words):
        return train.make_config(flags.parse(words, train.FLAGS))

    alone = parsed([f"--init_from={tiny.SHIPPED}", "--dataset=builtin", "--noexport", *own])
    expected, found = (resolve(each).config for each in (alone, parsed(alone.to_flags())))
    assert found == expected
    assert (found.data.max_length, found.decoding.split_sentences) == (256 if own else 96, not own)


def test_the_warm_start_is_compared_with_random_weights_that_all_learn(cli, monkeypatch):
    warm, random, _ = configs(cli, monkeypatch, "sweep", "warm_start_multi30k")
    assert (warm.model.pretrained_weights, warm.model.freeze) == (True, ("encoder", "embeddings"))
    assert (random.model.pretrained_weights, random.model.freeze) == (False, ())
    assert random.training == warm.training


@pytest.mark.parametrize("variants", ["", "[a]\n[a]", "[../up]", "[two words]"])
def test_variants_need_distinct_names_that_suit_a_folder(cli, tmp_path, variants):
    status, _, err = cli(*write_sweep(tmp_path, variants))
    assert status == 2
    assert "variant" in err and not (tmp_path / "runs").exists()


def test_table_3_has_about_the_papers_parameters(cli):
    ours = {
        name: row["parameters"]
        for name, row in table(cli("sweep", "table3", "--dry_run").out.strip()).items()
    }
    assert (len(ours), ours["base"], ours["big"]) == (20, "63,045,632", "214,171,648")
    millions = {"B_d_k_16": 58, "B_d_k_32": 60, "C_layers_2": 36, "C_layers_4": 50}
    millions |= {"C_layers_8": 80, "C_d_model_256": 28, "C_d_model_1024": 168}
    for name, papers in (millions | {"C_d_ff_1024": 53, "C_d_ff_4096": 90}).items():
        assert int(ours[name].replace(",", "")) == pytest.approx(papers * 1e6, rel=0.07)
