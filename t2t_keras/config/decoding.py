"""How a model searches for a translation, or draws one."""

from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.config.options import Options, option
from t2t_keras.config.tasks import TASKS

ENGINES = ("auto", "tensorflow", "ctranslate2")
QUANTIZATIONS = ("auto", "float32", "int8")
PREFIX_HELP = (
    'The text before each input of a T5, such as "summarize: ". Add --target_lang if it asks for a '
    "translation, or else lines are neither split into sentences nor checked."
)


@dataclass(frozen=True, kw_only=True)
class DecodingConfig(Options):
    """Decoding"""

    beam_size: int = option(
        4, "Hypotheses that beam search keeps at each step. 1 is greedy search.", least=1, below=129
    )
    alpha: float = option(
        0.6, "Length penalty. A higher value gives longer translations.", least=0, below=10
    )
    extra_length: int = option(
        50, "A translation may be this many tokens longer than its input.", least=1
    )
    no_repeat_ngram: int = option(
        0,
        "Forbid a translation to repeat a sequence of this many tokens. 0 is off.",
        least=0,
        below=33,
    )
    split_sentences: bool | None = option(
        None, "Translate each sentence of a text by itself. On unless --noprotect is given."
    )
    batch_size: int = option(32, "Sentences translated at once.", least=1)
    protect: bool = option(
        True,
        "Copy placeholders, tags and line breaks, clean the text, and check the result. Given to "
        "train, it also masks the placeholders of the training pairs.",
    )
    engine: str = option(
        "auto",
        "The library that runs the model. auto is ctranslate2 for a published or fine-tuned model, "
        "and tensorflow for any other.",
        choices=ENGINES,
    )
    quantization: str = option(
        "auto",
        "The arithmetic of ctranslate2. auto is int8 on a CPU that supports it, and a CTranslate2 "
        "export keeps its own.",
        choices=QUANTIZATIONS,
    )

    @property
    def search(self) -> dict[str, float]:
        """The settings that decide which ids a source's ids give."""
        names = ("beam_size", "alpha", "extra_length", "no_repeat_ngram")
        return {name: getattr(self, name) for name in names}

    def length_penalty(self, length: int) -> float:
        """What a hypothesis's log probability is divided by (Wu et al. 2016)."""
        return ((5 + length) / 6) ** self.alpha

    def check_task(self, task: str) -> None:
        if not TASKS[task].target_is_text and self.no_repeat_ngram:
            raise UserError("A tree has to repeat its brackets, so remove --no_repeat_ngram.")


@dataclass(frozen=True, kw_only=True)
class SamplingConfig(Options):
    """Sampling"""

    sample: bool = option(
        False, "Draw each token at random by its probability, instead of beam search."
    )
    temperature: float = option(
        1.0,
        "Divides the logits before sampling. A higher value gives more varied text.",
        least=0.01,
        below=100,
    )
    top_p: float = option(
        1.0, "Draw only from the likeliest tokens that together have this probability.", least=1e-6
    )
    seed: int | None = option(
        None, "The same seed gives the same text. By default, a random seed.", least=0, below=2**31
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top_p > 1:
            raise UserError(f"--top_p={self.top_p} is not allowed: give 1 or less.")
        if not self.sample and (self.temperature, self.top_p) != (1, 1):
            raise UserError("--temperature and --top_p are for sampling: add --sample.")
