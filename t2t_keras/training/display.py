"""What the terminal shows of training: a bar, or plain lines in a log file."""

import logging
import sys
import time

from tqdm import tqdm

from t2t_keras.base.progress import SECONDS_BETWEEN_LINES
from t2t_keras.training.state import Budget

log = logging.getLogger(__name__)


class Display:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.start: tuple[float, float] | None = None
        self.shown = -float("inf")
        self.bar = tqdm(
            total=1.0,
            initial=budget.share_done(),
            desc="compiling",
            bar_format="{percentage:3.0f}% |{bar}| {desc}",
            disable=not sys.stderr.isatty(),
            dynamic_ncols=True,
            miniters=0,
            leave=False,
        )

    def show(self, loss: float, tokens_per_second: float, logged: bool) -> None:
        """A log file gets a line for each row of metrics, and more if those are far apart."""
        now, done = time.monotonic(), self.budget.share_done()
        text = (
            f"step {self.budget.state.step:,}  loss {loss:.3f}  {tokens_per_second:,.0f} tokens/s"
        )
        if self.start is None:  # After the first step, whose compiling would spoil the estimate.
            self.start = now, done
        elif done > self.start[1]:
            left = (now - self.start[0]) * (1 - done) / (done - self.start[1])
            text += f"  {tqdm.format_interval(left)} left"
        if not self.bar.disable:
            self.bar.set_description_str(text, refresh=False)
            self.bar.update(max(0.0, min(done, 0.999) - self.bar.n))
        elif logged or now - self.shown > SECONDS_BETWEEN_LINES:
            self.shown = now
            log.info(text)

    def close(self) -> None:
        self.bar.close()
