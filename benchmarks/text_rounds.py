"""A decoding worker's rounds, so that both sides' output is counted in the same way."""

import functools
from collections.abc import Callable, Iterator

import sentencepiece
from worker import Job


def translate_forever(translate: Callable[[list[str]], list[str]], job: Job) -> Iterator[int]:
    """Yield the output tokens of each pass over the batches, end pieces included."""
    target = sentencepiece.SentencePieceProcessor(job["target_vocabulary"])

    @functools.cache  # The warm-up fills it, so the turns do not pay for counting.
    def count(translation: str) -> int:
        # Text made of random pieces would not be cut into the same pieces again.
        return job["fixed_steps"] or len(target.encode(translation)) + 1

    while True:
        yield sum(count(text) for batch in job["batches"] for text in translate(batch))
