"""What `--model_dir` and `--init_from` mean."""

from pathlib import Path

from t2t_keras.errors import UserError
from t2t_keras.storage.exports import find_export, read_export, versions
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.trained import TrainedModel


def load_trained_model(path: str | Path) -> TrainedModel:
    """The model in a run folder, in an export's version folder, or in the parent of those."""
    path = Path(path).expanduser()
    if not path.is_dir():
        raise UserError(f"{path} is not a folder: give the folder of a run or of an export.")
    if any((folder / "model.bin").exists() for folder in (path, *versions(path)[-1:])):
        raise UserError(f"{path} is a CTranslate2 model: give its run or its SavedModel export.")
    if RunFolder(path).exists():
        return RunFolder(path).trained_model()
    if export := find_export(path):
        return read_export(export)
    raise UserError(f"{path} holds no checkpoint and no export: give a folder that train wrote.")
