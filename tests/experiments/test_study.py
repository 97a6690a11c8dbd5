import pytest

from t2t_keras.cli import flags, train
from tests import tiny

COLUMNS = "batch_sentences max_length vocab_size d_model d_ff num_layers num_heads train_epochs"
STUDY = {
    "de_1": (32, 512, 2000, 128, 512, 4, 2, 53, 45_000),
    "de_2": (32, 1000, 10_000, 128, 512, 4, 2, 100, 45_000),
    "de_3": (128, 150, 15_000, 256, 1024, 4, 4, 100, 300_000),
    "fr_1": (64, 500, 10_000, 256, 1048, 2, 4, 246, 40_000),
    "fr_2": (64, 500, 10_000, 128, 512, 4, 2, 246, 40_000),
    "fr_3": (128, 150, 15_000, 256, 1024, 4, 4, 100, 300_000),
    "fr_4": (128, 150, 15_000, 384, 1536, 3, 6, 100, 300_000),
}


@pytest.mark.parametrize("name", STUDY)
def test_a_flagfile_is_its_row_of_the_study(name):
    config = train.make_config(flags.parse([f"--flagfile=study/{name}"], train.FLAGS)).to_dict()
    values = config["data"] | config["model"] | config["training"]
    assert tuple(values[key] for key in (*COLUMNS.split(), "max_examples")) == STUDY[name]
    rate = [values[key] for key in ("schedule", "learning_rate", "warmup_steps")]
    assert (*rate, values["target_lang"]) == ("constant", 1e-4, 0, name[:2])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*STUDY, "de_flash"])
def test_a_flagfile_trains_on_local_data(name, real_data, tmp_path):
    files = ",".join(f"{real_data}/multi30k/train.{side}.gz" for side in ("en", name[:2]))
    command = ["train", f"--flagfile=study/{name}", f"--train_data={files}", "--holdout_pairs=2"]
    short = ["--train_steps=2", "--log_steps=1", "--extra_length=2", f"--model_dir={tmp_path}"]
    tiny.finish(tiny.start([*command, *short]), seconds=1800)
    assert [step for step, _ in tiny.metrics(tmp_path, "loss")] == [1, 2]
