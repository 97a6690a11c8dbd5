"""Every setting and its default. The defaults are the paper's base model."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from t2t_keras.errors import UserError
from t2t_keras.options import Options, one_input, option
from t2t_keras.plugins import BUILT_IN, plugged_in
from t2t_keras.tasks import TASKS

EXPORTS = Path("saved_models")
ENGINES = ("auto", "tensorflow", "ctranslate2")
QUANTIZATIONS = ("auto", "float32", "int8")

NEEDED_TOGETHER = (
    ("drop_worst", "scorer"),
    ("teacher", "source_text"),
    ("back_translator", "target_text"),
)


def _part(kind: str, help: str) -> str:
    """Any name is taken here, so that a folder opens without the plug-in that it names."""
    names = BUILT_IN[kind]
    return option(names[0], f"{help} One of {', '.join(names)}, or a --plugin's.")


@dataclass(frozen=True, kw_only=True)
class ReadConfig(Options):
    """Reading files"""

    task: str = option(
        "translation",
        "What the data is for. parsing reads trees in Penn Treebank brackets.",
        choices=tuple(TASKS),
    )
    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    source_column: str = option("", "Source column of a table: its header, or a number from 1.")
    target_column: str = option("", "Target column of a table: its header, or a number from 1.")
    encoding: str = option("", "Encoding of text files, such as cp1251. Detected when left out.")
    header: str = option(
        "auto", "Whether a table starts with a header.", choices=("auto", "yes", "no")
    )
    delimiter: str = option("", "Separator of a table, such as ; or tab. Detected when left out.")
    quoting: str = option(
        "auto", "Whether quotes wrap a table's cells or are text.", choices=("auto", "csv", "none")
    )
    sheet: str = option("", "The sheet of a workbook to read. All with a header when left out.")

    def __post_init__(self) -> None:
        super().__post_init__()
        is_one_character = len(self.delimiter) <= 1 and self.delimiter not in ('"', "\r", "\n")
        if not is_one_character and self.delimiter not in ("tab", r"\t"):
            raise UserError(
                f"--delimiter={self.delimiter} is not allowed: give a character such as ; or tab."
            )


@dataclass(frozen=True, kw_only=True)
class DataConfig(ReadConfig):
    """Data"""

    dataset: str = one_input(
        "", "A ready data set: builtin (generated), multi30k, tfds:NAME/CONFIG."
    )
    train_data: tuple[str, ...] = option(
        (), "SOURCE_FILE,TARGET_FILE, a bilingual file or a folder. Repeatable. Replaces --dataset."
    )
    dev_data: tuple[str, ...] = option((), "Pairs to validate on. Held out when missing.")
    test_data: tuple[str, ...] = option((), "Pairs for the final score. Held out when missing.")
    test_on_dev: bool = option(
        False, "End with the score of the dev set, to compare settings and leave the test unseen."
    )
    holdout_pairs: int = option(
        2000, "Size of a held-out dev or test set, up to a twentieth of the corpus.", least=1
    )
    max_examples: int | None = option(
        None, "Train on a seeded subset of this many pairs, of each direction and weight.", least=1
    )
    max_length: int = option(
        256,
        "Most pieces in a sentence, with its end piece: train drops, translate splits.",
        least=4,
    )
    drop_duplicates: bool = option(False, "Keep one of each set of equal training pairs.")
    drop_copies: bool = option(False, "Drop training pairs whose two sides are equal.")
    drop_leaks: bool = option(False, "Drop training pairs whose source is in the dev or test set.")
    max_length_ratio: float | None = option(
        None, "Drop training pairs with one side this many times as long as the other.", least=1
    )
    protect: bool = option(False, "Train with placeholders masked, as translating will send them.")
    train_weights: tuple[str, ...] = option(
        (), "The ratio of pairs from each --train_data, such as 3,1. Their sizes when left out."
    )
    language_pairs: tuple[str, ...] = option(
        (), "The directions of one model for several, such as en-de,en-fr."
    )
    drop_worst: float = option(
        0.0,
        "Drop this share of the training pairs: the least likely to --scorer.",
        least=0,
        below=1,
    )
    scorer: str = one_input("", "The model that ranks the pairs for --drop_worst.")
    teacher: str = one_input("", "A model whose translations of --source_text join the data.")
    source_text: tuple[str, ...] = option((), "Lines in the source language. Repeatable.")
    back_translator: str = one_input(
        "", "A model of the other direction, which makes sources for --target_text."
    )
    target_text: tuple[str, ...] = option((), "Lines in the target language. Repeatable.")
    teacher_beam_size: int | None = option(
        None, "The beam of --teacher and --back_translator, if not their own.", least=1, below=129
    )
    augment: bool = option(
        False, "Add copies with other numbers and names, masks, capitals or no stop, and words."
    )
    vocab_size: int = option(37000, "BPE pieces, of which 260 are bytes and markers.", least=300)
    vocabulary: str = option(
        "shared", "One vocabulary for both languages, or one each.", choices=("shared", "separate")
    )
    cache_dir: str = option(
        "", "Folder for downloads and prepared data: $T2T_KERAS_CACHE or ~/.cache/t2t-keras."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        TASKS[self.task].check_data(self)
        for names in NEEDED_TOGETHER:
            for given, lacking in (names, names[::-1]):
                if getattr(self, given) and not getattr(self, lacking):
                    raise UserError(f"--{given} needs --{lacking}: add it.")
        if self.teacher_beam_size and not (self.teacher or self.back_translator):
            raise UserError("--teacher_beam_size needs --teacher or --back_translator: add one.")
        if "-" in (*self.source_text, *self.target_text):
            raise UserError("Text to train on cannot be read from standard input: give a file.")
        self._check_weights()
        self._check_directions()

    @property
    def given_sets(self) -> int:
        """How many the real pairs are. Without weights, all files are one."""
        return max(1, len(self.train_data)) if self.train_weights else 1

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(map(float, _listed(self.train_weights)))

    @property
    def directions(self) -> list[tuple[str, str]]:
        return list(
            dict.fromkeys(each.partition("-")[::2] for each in _listed(self.language_pairs))
        )

    def _check_weights(self) -> None:
        given = _listed(self.train_weights)
        flag = f"--train_weights={','.join(given)}"
        if not all(re.fullmatch(r"\d*\.?\d+", each) and 0 < float(each) < 1e9 for each in given):
            raise UserError(f"{flag} is not allowed: give numbers above 0, such as 3,1.")
        made = bool(self.teacher) + bool(self.back_translator)
        if given and len(given) not in (self.given_sets, self.given_sets + made):
            more = ", and then one for each of --source_text and --target_text, or none" * bool(
                made
            )
            raise UserError(
                f"{flag} does not fit {self.given_sets} sets of pairs: give one weight for each "
                f"--train_data{more}."
            )
        if given and self.teacher and not (self.train_data or self.dataset):
            raise UserError(f"{flag} has no real pairs to weigh: add --train_data, or remove it.")

    def _check_directions(self) -> None:
        for each in _listed(self.language_pairs):
            if not re.fullmatch(r"(\w+)-(?!\1$)\w+", each):
                raise UserError(
                    f"--language_pairs cannot take {each!r}: give two languages, as in "
                    "en-de,en-fr, and a region as in en-pt_BR."
                )
        if self.directions and (self.source_lang or self.target_lang):
            raise UserError(
                "--language_pairs has the languages: remove --source_lang and --target_lang."
            )
        for side, flag in enumerate(("source_text", "target_text")):
            if getattr(self, flag) and len({each[side] for each in self.directions}) > 1:
                raise UserError(
                    f"--{flag} is in one language, and --language_pairs has several on that side: "
                    "make its pairs with `translate`, and give them as --train_data."
                )


def _listed(values: tuple[str, ...]) -> list[str]:
    """A flag that may be repeated, or hold commas."""
    return [each.strip() for value in values for each in value.split(",")]


@dataclass(frozen=True, kw_only=True)
class StackShape(Options):
    """What the flags say about both stacks at once."""

    num_layers: int = option(6, "Layers in each stack, N.", least=1)
    d_model: int = option(512, "Width of embeddings and of every layer's output.", least=2)
    d_ff: int = option(2048, "Inner width of the feed-forward block.", least=1)
    num_heads: int = option(8, "Attention heads, h.", least=1)
    d_k: int | None = option(None, "Width of a head's queries and keys: d_model / h.", least=1)
    d_v: int | None = option(None, "Width of a head's values: d_model / h.", least=1)
    dropout: float = option(0.1, "Dropout on sub-layer outputs and embeddings.", least=0, below=1)
    norm: str = option(
        "post",
        "Normalise after each residual sum or before each sub-layer.",
        choices=("post", "pre"),
    )
    activation: str = _part("activation", "Of the feed-forward block.")
    positions: str = _part("positions", "How the model learns where a piece stands.")
    attention: str = _part(
        "attention", "Attention kernel. flash needs memory linear in length; local needs --window."
    )
    window: int | None = option(
        None, "Self-attention sees this many positions to each side. All when left out.", least=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.d_model % self.num_heads and not (self.d_k and self.d_v):
            raise UserError(
                f"--num_heads={self.num_heads} does not divide --d_model={self.d_model}: "
                "change one of them, or give --d_k and --d_v."
            )
        if self.attention == "local" and not self.window:
            raise UserError("--attention=local needs a window: add --window=N, such as 64.")
        if self.positions == "rotary" and self.key_width % 2:
            raise UserError("--positions=rotary turns pairs of dimensions: give an even --d_k.")

    @property
    def key_width(self) -> int:
        return self.d_k or self.d_model // self.num_heads

    @property
    def value_width(self) -> int:
        return self.d_v or self.d_model // self.num_heads


@dataclass(frozen=True, kw_only=True)
class ModelConfig(StackShape):
    """Model"""

    encoder_layers: int | None = option(None, "Encoder depth, if not --num_layers.", least=1)
    decoder_layers: int | None = option(None, "Decoder depth, if not --num_layers.", least=1)
    tie_embeddings: bool = option(
        True,
        "The output layer, and the source if the vocabulary is shared, use the target's table.",
    )
    encoder_from: str = one_input(
        "", "A BERT, by Hugging Face name or folder: gives the encoder's shape, pieces and weights."
    )
    decoder_from: str = one_input("", "A GPT-2, which gives the same for the decoder.")
    pretrained_weights: bool = option(True, "Without, those two give shape and pieces alone.")
    freeze: tuple[str, ...] = option(
        (),
        "Weights that stay as they are. pretrained is all but the new ones. Repeatable.",
        choices=("encoder", "embeddings", "pretrained"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        is_warm = bool(self.encoder_from or self.decoder_from)
        if "pretrained" in self.freeze and not is_warm:
            raise UserError("--freeze=pretrained needs --encoder_from or --decoder_from: add one.")
        if not self.pretrained_weights and not is_warm:
            raise UserError(
                "--nopretrained_weights needs --encoder_from or --decoder_from: add one."
            )


@dataclass(frozen=True, kw_only=True)
class StackConfig(StackShape):
    """The encoder or the decoder, with the vocabulary that it reads."""

    vocab_size: int
    pad_id: int = 0
    max_positions: int = 512  # Of learned positions; sinusoids have no limit.
    norm_epsilon: float = 1e-6
    relative_buckets: int = 32
    relative_reach: int = 128  # Longer distances share the last bucket.
    # Where pretrained models differ from the paper.
    attention_bias: bool = False
    embedding_norm: bool = False
    scale_embeddings: bool = True
    sines_first: bool = False
    attention_scale: float | None = None  # In place of 1 / sqrt(d_k).
    rms_norm: bool = False
    gated: bool = False
    feed_forward_bias: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.pad_id < (self.vocab_size or 1):  # A plan may have no pieces yet.
            raise UserError(f"pad_id {self.pad_id} is none of the {self.vocab_size} pieces' ids.")
        for name in ("max_positions", "norm_epsilon", "relative_buckets", "relative_reach"):
            if not getattr(self, name) > 0:
                raise UserError(f"{name} is {getattr(self, name)}: give a number above 0.")


@dataclass(frozen=True, kw_only=True)
class TransformerConfig(Options):
    """All that it takes to build a `Transformer`."""

    encoder: StackConfig
    decoder: StackConfig
    share_embeddings: bool = True  # The source uses the target's table.
    tie_output: bool = True  # So does the output layer.
    output_bias: bool = False
    output_scale: float = 1.0  # Of the decoder's states, before the output layer.
    overflows_float16: bool = False

    def __post_init__(self) -> None:
        stacks = self.encoder, self.decoder
        tables = {(stack.vocab_size, stack.d_model, stack.scale_embeddings) for stack in stacks}
        if self.share_embeddings and len(tables) > 1:
            raise UserError("The stacks differ in their embeddings, so set share_embeddings=False.")

    @property
    def alignment_layer(self) -> int:
        """The decoder layer whose cross-attention best shows which piece translates which."""
        return self.decoder.num_layers * 2 // 3

    def plugged_in(self) -> list[tuple[str, str]]:
        return plugged_in(self.encoder, self.decoder)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Options):
    """Training"""

    train_steps: int | None = option(
        None, "Stop after this many updates. 100,000 when no limit is given.", least=1
    )
    train_epochs: float | None = option(
        None, "Stop after this many passes over the data.", least=1e-6
    )
    train_minutes: float | None = option(None, "Stop after training for this long.", least=1e-3)
    patience: int | None = option(
        None, "Stop after this many validations with no better BLEU, and use the best.", least=1
    )
    batch_tokens: int = option(25000, "Target tokens in an update, without padding.", least=1)
    batch_sentences: int | None = option(
        None, "Sentences in an update, in place of --batch_tokens.", least=1
    )
    batching: str = option(
        "bucket",
        "Group by length, or pack several sentences in a row. fit sizes each side's rows apart.",
        choices=("bucket", "pack", "fit"),
    )
    schedule: str = option(
        "paper",
        "After the warm-up the rate falls as step^-0.5, stays, or falls to 0 at the run's limit.",
        choices=("paper", "constant", "linear"),
    )
    learning_rate: float | None = option(
        None, "The rate at the end of the warm-up: (d_model * warmup_steps)^-0.5.", least=0
    )
    warmup_steps: int = option(4000, "Updates over which the rate rises from 0.", least=0)
    decay_share: float = option(
        0.6, "The last share of the run, over which the linear schedule falls.", least=0.01
    )
    loss: str = _part("loss", "What training minimises.")
    label_smoothing: float = option(0.1, "Probability spread over all pieces.", least=0, below=1)
    token_dropout: float = option(
        0.0, "Share of the input pieces that training blanks.", least=0, below=1
    )
    consistency: float = option(
        0.0, "Run each pair twice, and add this times the two outputs' divergence.", least=0
    )
    weight_decay: float = option(0.0, "Decoupled decay of the matrices, as in AdamW.", least=0)
    clip_norm: float | None = option(
        None, "Largest global norm of an update's gradient.", least=1e-6
    )
    seed: int = option(1, "Fixes weights, samples, order and dropout.", least=0, below=2**31)
    log_steps: int = option(100, "Updates between rows of metrics.", least=1)
    eval_steps: int = option(1500, "Updates between validations.", least=1)
    eval_share: float | None = option(
        None, "Also validate each time that this share of the run has passed.", least=1e-3, below=1
    )
    checkpoint_steps: int = option(1500, "Updates between the checkpoints to average.", least=1)
    checkpoint_minutes: float = option(
        10.0, "Save at least this often, so that a crash costs little.", least=0
    )
    average_checkpoints: int = option(5, "The final model is the mean of this many.", least=1)
    blend: float | None = option(
        None,
        "The share of the fine-tuned weights in the final model, beside those of --init_from. "
        "Chosen on the dev set when left out.",
        least=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, share in (("decay_share", self.decay_share), ("blend", self.blend)):
            if share and share > 1:
                raise UserError(f"--{name}={share} is not allowed: give 1 or less.")
        if self.learning_rate is None and not self.warmup_steps:
            raise UserError("--warmup_steps=0 leaves the rate open: add --learning_rate.")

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
        2048, "Most target positions, with padding, that a replica takes at once.", least=1
    )
    precision: str = option(
        "float32",
        "Arithmetic of training. auto takes the fastest that the hardware has.",
        choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"),
    )
    deterministic: bool = option(
        False, "Give the same weights each time on a GPU too, at some cost in speed."
    )


@dataclass(frozen=True, kw_only=True)
class DecodingConfig(Options):
    """Decoding"""

    beam_size: int = option(4, "Hypotheses kept at each step. 1 is greedy.", least=1, below=129)
    alpha: float = option(0.6, "Length penalty: more gives longer output.", least=0, below=10)
    extra_length: int = option(50, "Output may exceed input by this many pieces.", least=1)
    no_repeat_ngram: int = option(
        0, "No run of this many pieces comes twice in an output. 0 is off.", least=0, below=33
    )
    split_sentences: bool | None = option(
        None, "Translate each sentence of a text by itself. On unless --noprotect is given."
    )
    batch_size: int = option(32, "Sentences translated at once.", least=1)
    protect: bool = option(
        True, "Copy placeholders, tags and line breaks, clean the text, and check the result."
    )
    engine: str = option(
        "auto",
        "What runs the model. auto is ctranslate2 for a published or fine-tuned model.",
        choices=ENGINES,
    )
    quantization: str = option(
        "auto",
        "Arithmetic of ctranslate2. auto takes int8 where it gains, and an export's own.",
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
        TASKS[task].check_decoding(self)


@dataclass(frozen=True, kw_only=True)
class SamplingConfig(Options):
    """Sampling"""

    sample: bool = option(False, "Draw each piece by its probability, in place of beam search.")
    temperature: float = option(
        1.0, "Divides the logits: less gives safer text, more gives wilder.", least=0.01, below=100
    )
    top_p: float = option(
        1.0, "Draw from the likeliest pieces that together have this probability.", least=1e-6
    )
    seed: int | None = option(
        None, "The same seed gives the same text. A new one when left out.", least=0, below=2**31
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top_p > 1:
            raise UserError(f"--top_p={self.top_p} is not allowed: give 1 or less.")
        if not self.sample and (self.temperature, self.top_p) != (1, 1):
            raise UserError("--temperature and --top_p are for sampling: add --sample.")


@dataclass(frozen=True, kw_only=True)
class ServerConfig(Options):
    """Serving"""

    model_dir: str = ""  # An export, whose new versions are picked up, or any other model.
    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    engine: str = option("auto", "What runs the model. auto is the model's own.", choices=ENGINES)
    quantization: str = option(
        "auto", "Arithmetic of ctranslate2. auto is the model's own.", choices=QUANTIZATIONS
    )
    model_name: str = option("", "NAME in /v1/models/NAME of the first model: that of its folder.")
    host: str = option("127.0.0.1", "The address to listen on. 0.0.0.0 opens it to the network.")
    port: int = option(8501, "0 takes any free one.", least=0, below=2**16)
    max_body_bytes: int = option(4 * 2**20, "A larger request gets a 413.", least=1)
    max_batch_size: int = option(1024, "A request with more texts gets a 400.", least=1)
    max_queue_size: int = option(4096, "With this many texts waiting, more get a 503.", least=1)
    timeout_seconds: float = option(30.0, "Texts that take longer get a 504.", least=1e-3)
    glossary: tuple[str, ...] = option((), "Terms for every request outside /v1. Repeatable.")
    glossary_dir: str = option(
        "", "Keeps clients' glossaries: ~/.local/share/t2t-keras/glossaries."
    )
    max_upload_bytes: int = option(32 * 2**20, "A larger document gets a 413.", least=1)
    keep_files_minutes: float = option(30.0, "A document is removed after this long.", least=1e-3)
    api_keys_file: str = one_input("", "A file of keys, one a line. Without it, none is needed.")
    allow_origin: tuple[str, ...] = option(
        (), "A web page that may call the server, such as https://example.org. Repeatable."
    )
    allow_host: tuple[str, ...] = option(
        (), "A name of the server, such as a proxy's. Any other but loopback gets 403. Repeatable."
    )
    more_model_dirs: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RunConfig(Options):
    """Folders"""

    model_dir: str = option("", "The run's folder, resumed if it exists: runs/FLAGFILE_NAME.")
    export_dir: str = option("", "The next free version goes under it: saved_models/RUN_NAME.")
    save_to: str = option(
        "", "A URL, such as s3://BUCKET/NAME, that keeps a copy of the run to resume from."
    )
    init_from: str = one_input(
        "", "The model to fine-tune: a run, a SavedModel, hf://OWNER/NAME or a Hub's folder."
    )
    card_note: tuple[str, ...] = option(
        (), "A paragraph for the model card, such as a credit or a limit. Repeatable."
    )
    export: bool = option(True, "End with a SavedModel.")
    data: DataConfig = field(default_factory=DataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    hardware: HardwareConfig = field(default_factory=HardwareConfig)
    decoding: DecodingConfig = field(default_factory=DecodingConfig)
    # With `init_from`, a setting at its default takes the parent's value unless it is named here.
    given: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.decoding.check_task(self.data.task)
        TASKS[self.data.task].check_model(self.model)

    def to_flags(self) -> list[str]:
        """With `init_from`, a default is named only if it was given, as it beats the parent's."""
        flags = [flag for flag in super().to_flags() if not flag.startswith("--given=")]
        if not self.init_from:
            return flags
        defaults = [f"--max_length={DataConfig.max_length}", *DecodingConfig().to_flags()]
        unasked = [flag for flag in defaults if flag[2:].partition("=")[0] not in self.given]
        switches = [
            f"--{'' if value else 'no'}{name}"
            for name, value in self.decoding.to_dict().items()
            if isinstance(value, bool) and name in self.given
        ]
        return [flag for flag in flags if flag not in unasked] + switches


def default_model_dir(name: str = "default") -> Path:
    return Path("runs") / name


def default_export_dir(model_dir: str | Path) -> Path:
    if str(model_dir).startswith("hf:/"):
        return EXPORTS / Path(str(model_dir).partition("@")[0]).name
    folder = Path(model_dir).resolve()
    is_ctranslate2 = (folder / "model.bin").exists() and folder.name.isdecimal()
    is_version = is_ctranslate2 or (folder / "saved_model.pb").exists()
    return EXPORTS / (folder.parent if is_version else folder).name
