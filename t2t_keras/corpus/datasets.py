"""The ready data sets that `--dataset` names."""

from t2t_keras.config import DataConfig
from t2t_keras.corpus import builtin
from t2t_keras.corpus.direction import choose_direction
from t2t_keras.corpus.pairs import Corpus
from t2t_keras.errors import UserError


def open_dataset(config: DataConfig) -> Corpus:
    if config.dataset == "builtin":
        return builtin.open_builtin(*choose_direction(config, builtin.LANGUAGES))
    raise UserError(
        f"--dataset={config.dataset} is not known: give builtin, multi30k or tfds:NAME/CONFIG, "
        "or your own files with --train_data=SOURCE_FILE,TARGET_FILE."
    )
