"""`train` in a process of its own, watched from outside."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError

TRAIN = Path(__file__).resolve().parents[1] / "bin" / "train.py"
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Trainer:
    def __init__(self, flags: Sequence[str], log: Path) -> None:
        self.log, self.started = log, time.monotonic()
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [sys.executable, TRAIN, *flags], stdout=file, stderr=subprocess.STDOUT
            )

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def wait_for(self, pattern: str) -> float:
        """The seconds from the start until the log has this."""
        while True:
            ended = self.process.poll() is not None
            if re.search(pattern, self.log.read_text(), re.MULTILINE):
                return self.seconds()
            if ended:
                raise UserError(f"train stopped with: {self.log.read_text()[-1000:]}")
            time.sleep(0.05)

    def stop(self) -> float:
        """Have it save and exit, and return its peak memory in GB."""
        self.process.send_signal(signal.SIGTERM)
        _, _, usage = os.wait4(self.process.pid, 0)
        return usage.ru_maxrss * MAXRSS_BYTES / 1e9
