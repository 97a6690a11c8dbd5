"""The ready data sets that `--dataset` names."""

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets import builtin, multi30k
from t2t_keras.corpus.datasets.direction import choose_direction
from t2t_keras.corpus.pairs import Corpus


def open_dataset(config: DataConfig) -> Corpus:
    """The data set, downloaded first if it has to be."""
    if config.dataset == "builtin":
        return builtin.open_builtin(*choose_direction(config, builtin.LANGUAGES))
    if config.dataset == "multi30k":
        direction = choose_direction(config, multi30k.LANGUAGES)
        return multi30k.open_multi30k(*direction, config.cache_dir)
    if config.dataset.startswith("tfds:"):
        from t2t_keras.corpus.datasets.tfds import open_tfds  # Late, because it imports TensorFlow.

        return open_tfds(config)
    raise UserError(
        f"--dataset={config.dataset} is not known: give builtin, multi30k or tfds:NAME/CONFIG, "
        "or your own files with --train_data=SOURCE_FILE,TARGET_FILE."
    )
