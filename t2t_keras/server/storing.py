"""Where the server keeps what its clients make, and what they are told when that fails."""

import os
from pathlib import Path

from t2t_keras.base.files import refuse_url
from t2t_keras.server.errors import ApiError

WAIT_SECONDS = 20  # For another server's write.


class BusyError(ApiError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"Nothing was changed, as another server is writing to {path}: try again.", 503
        )


class NotStoredError(ApiError):
    def __init__(self, path: Path, cause: object, flag: str) -> None:
        super().__init__(
            f"Nothing was changed, as {path} cannot be written ({cause}): see that its disk has "
            f"room and that the server may write there, or give another --{flag}.",
            507,
        )


def data_folder(flag: str, given: str, usual_name: str) -> Path:
    refuse_url(flag, given)
    home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(given or home / "t2t-keras" / usual_name).expanduser()
