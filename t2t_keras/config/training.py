"""How a run learns, and on what hardware."""

import contextlib
from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.config.options import Options, option, part_option

# The optimisers that take --adam_betas.
ADAM_FAMILY = ("adam", "muon", "adamw", "adamax", "nadam", "lamb")


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Options):
    """Training"""

    train_steps: int | None = option(
        None, "Stop after this many updates. 100,000 when no limit is given.", least=1
    )
    train_epochs: float | None = option(
        None, "Stop after this many passes over the data.", least=1e-6
    )
    train_minutes: float | None = option(
        None, "Stop after training for this many minutes.", least=1e-3
    )
    patience: int | None = option(
        None,
        "Stop after this many validations without a better score, and use the best checkpoint.",
        least=1,
    )
    metric: str = option(
        "",
        "The dev score that picks the best checkpoint: bleu, chrf, or a --plugin's. By default "
        "bleu, or f1 for a parser.",
    )
    batch_tokens: int = option(25000, "Target tokens in an update, without padding.", least=1)
    batch_sentences: int | None = option(
        None, "Sentences in an update, in place of --batch_tokens.", least=1
    )
    batching: str = option(
        "bucket",
        "bucket groups sentences by length. pack puts several in one row. fit packs too, with a "
        "row length for each side.",
        choices=("bucket", "pack", "fit"),
    )
    optimizer: str = part_option(
        "optimizer",
        "The optimiser. adam is the paper's. muon updates the layers' matrices, and leaves the "
        "other weights to adam.",
    )
    adam_betas: str = option("0.9,0.98", "The decay rates of Adam's two moments.")
    lora_rank: int | None = option(
        None,
        "Fine-tune each layer's matrices by updates of this rank (LoRA), which are merged into "
        "them. It needs about ten times the --learning_rate.",
        least=1,
    )
    schedule: str = option(
        "paper",
        "After the warm-up, the learning rate falls as step^-0.5 (paper), stays (constant), or "
        "falls to 0 by the run's end (linear).",
        choices=("paper", "constant", "linear"),
    )
    learning_rate: float | None = option(
        None,
        "The learning rate at the end of the warm-up. By default the paper's, (d_model * "
        "warmup_steps)^-0.5.",
        least=0,
    )
    warmup_steps: int = option(4000, "Updates over which the learning rate rises from 0.", least=0)
    decay_share: float = option(
        0.6, "The last share of the run, over which the linear schedule falls.", least=0.01
    )
    loss: str = part_option("loss", "What training minimises.")
    label_smoothing: float = option(
        0.1, "The share of a label's probability that is spread over all tokens.", least=0, below=1
    )
    token_dropout: float = option(
        0.0, "The share of the input tokens that training blanks out.", least=0, below=1
    )
    subword_dropout: float = option(
        0.0,
        "BPE-dropout: the chance to leave out a merge, drawn anew each epoch. 0.1 is usual.",
        least=0,
        below=1,
    )
    consistency: float = option(
        0.0,
        "R-Drop: run each pair twice, and add this times the divergence of the two outputs "
        "to the loss.",
        least=0,
    )
    weight_decay: float = option(0.0, "Decoupled decay of the matrices, as in AdamW.", least=0)
    clip_norm: float | None = option(
        None, "Clip each update's gradient to this global norm.", least=1e-6
    )
    seed: int = option(
        1, "Seed of the initial weights, the order of the data and dropout.", least=0, below=2**31
    )
    log_steps: int = option(100, "Updates between two log entries.", least=1)
    eval_steps: int = option(1500, "Updates between validations.", least=1)
    eval_share: float | None = option(
        None, "Also validate each time that this share of the run has passed.", least=1e-3, below=1
    )
    checkpoint_steps: int = option(1500, "Updates between two checkpoints.", least=1)
    checkpoint_minutes: float = option(
        10.0, "Also save at least every this many minutes, so that a crash costs little.", least=0
    )
    average_checkpoints: int = option(
        5, "The final model is the mean of this many last checkpoints.", least=1
    )
    keep_checkpoints: int | None = option(
        None,
        "Keep this many last checkpoints, if that is more than --average_checkpoints.",
        least=1,
    )
    blend: float | None = option(
        None,
        "The share of the fine-tuned weights in the final model. The rest are the base model's. "
        "By default it is chosen on the dev set.",
        least=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, share in (("decay_share", self.decay_share), ("blend", self.blend)):
            if share and share > 1:
                raise UserError(f"--{name}={share} is not allowed: give 1 or less.")
        if self.learning_rate is None and not self.warmup_steps:
            raise UserError("--warmup_steps=0 has no default learning rate: add --learning_rate.")
        if self.betas != (0.9, 0.98) and self.optimizer not in ADAM_FAMILY:
            raise UserError(
                f"--optimizer={self.optimizer} takes no --adam_betas: remove that, or choose one "
                f"of {', '.join(ADAM_FAMILY)}."
            )

    @property
    def betas(self) -> tuple[float, ...]:
        with contextlib.suppress(ValueError):
            betas = tuple(map(float, self.adam_betas.split(",")))
            if len(betas) == 2 and all(0 <= beta < 1 for beta in betas):
                return betas
        raise UserError(
            f"--adam_betas={self.adam_betas} is not allowed: give two numbers from 0 to less than "
            "1, such as 0.9,0.98."
        )

    @property
    def step_limit(self) -> int | None:
        return self.train_steps or (None if self.train_epochs or self.train_minutes else 100_000)


@dataclass(frozen=True, kw_only=True)
class HardwareConfig(Options):
    """Hardware"""

    strategy: str = option(
        "auto",
        "The tf.distribute strategy. auto follows TF_CONFIG, or else uses every local GPU.",
        choices=("auto", "mirrored", "multi_worker", "tpu"),
    )
    num_replicas: int | None = option(
        None, "GPUs to use on this machine, or logical CPU devices where it has none.", least=1
    )
    tpu: str = option("local", "Name or address of the TPU, for --strategy=tpu.")
    micro_batch_tokens: int = option(
        2048,
        "The most target tokens, with padding, that one device takes at once. Lower it if "
        "memory runs out: the updates stay the same.",
        least=1,
    )
    precision: str = option(
        "float32",
        "The number format of training. auto takes the fastest that the hardware has.",
        choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"),
    )
    deterministic: bool = option(
        False, "Give the same weights each time on a GPU too, at some cost in speed."
    )
