"""The model card of an export: its languages, data, settings and scores."""

from pathlib import Path

from t2t_keras.base.markup import markdown_table, markdown_text
from t2t_keras.config.model import StackConfig
from t2t_keras.config.options import Options
from t2t_keras.config.tasks import TASKS, label
from t2t_keras.storage.directions import directions_of
from t2t_keras.storage.exports import CARD
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.directions import describe
from t2t_keras.text.languages import Language

# A stack's line names these only where they differ from the paper.
SWITCHES = (
    "feed_forward",
    "gated",
    "rms_norm",
    "qk_norm",
    "attention_dropout",
    "activation_dropout",
)


def write_card(folder: Path, model: TrainedModel) -> None:
    info, history = model.info, model.info.history
    sections = [
        f"# {markdown_text(title(info))}",
        f"A Transformer, {'trained' if info.step or not history.published else 'converted'} "
        "and exported with t2t-keras.",
        *map(markdown_text, history.notes),
        "## Data",
        markdown_table(["", ""], _data(info)),
        "## Scores",
        _scores(info),
        "## Settings",
        markdown_table(["", ""], _settings(model)),
    ]
    (folder / CARD).write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def title(info: ModelInfo) -> str:
    task = TASKS[info.task]
    if len(info.directions) > 1:
        return ", ".join(
            " to ".join(Language.of(language).name for language in each)
            for each in directions_of(info)
        )
    if not (task.target_is_text and info.source_lang and info.target_lang):
        return task.title
    return f"{Language.of(info.source_lang).name} to {Language.of(info.target_lang).name}"


def _data(info: ModelInfo) -> list[tuple[str, str]]:
    history, target_is_text = info.history, TASKS[info.task].target_is_text
    rows = {
        "Source language": info.source_lang or "Not stated",
        "Target language": (info.target_lang or "Not stated") if target_is_text else "",
        "Prefix": info.prefix.strip(),
        "Corpus": info.corpus,
        "Training pairs": f"{history.pairs:,}" if history.pairs else "",
        "Started from": history.started_from,
        "Published base model" if info.step else "Published as": history.published,
        "Its licence": (history.licence or "Not stated") if history.published else "",
    }
    if len(info.directions) > 1:
        del rows["Source language"], rows["Target language"]
        rows = {"Directions": describe(directions_of(info))} | rows
    return [(name, value) for name, value in rows.items() if value]


def _scores(info: ModelInfo) -> str:
    history = info.history
    if not history.scores:
        return "No scores are stored with these weights. `t2t-keras evaluate` computes them."
    rows = [(label(name), f"{value:.2f}") for name, value in history.scores.items()]
    return f"{markdown_text(history.scored_on)}\n\n{markdown_table(['', ''], rows)}"


def _settings(model: TrainedModel) -> list[tuple[str, str]]:
    info, history = model.info, model.info.history
    trained = f"{info.step:,} updates"
    if history.minutes >= 2:
        trained += f" in {history.minutes:.0f} minutes"
    began = ", at first with" if history.changes else ":"
    return [
        ("Parameters", f"{sum(weight.size for weight in model.weights.values()):,}"),
        ("Encoder", _stack(info.architecture.encoder)),
        ("Decoder", _stack(info.architecture.decoder)),
        ("Longest input", f"{info.max_length} tokens. Longer text is split"),
        ("Training", f"{trained}{began} {_flags(history.training)}" if history.pairs else trained),
        *(("Change", change) for change in history.changes),
        ("Decoding", _flags(info.decoding)),
    ]


def _stack(stack: StackConfig) -> str:
    switches = "".join(
        f", {name} {getattr(stack, name)}".removesuffix(" True")
        for name in SWITCHES
        if getattr(stack, name) != getattr(StackConfig, name)
    )
    return (
        f"{stack.num_layers} layers, d_model {stack.d_model}, d_ff {stack.d_ff}, "
        f"{stack.num_heads} heads, {stack.norm}-norm, {stack.activation}, {stack.positions} "
        f"positions, {stack.attention} attention, dropout {stack.dropout:g}, "
        f"{stack.vocab_size:,} tokens{switches}"
    )


def _flags(options: Options) -> str:
    return " ".join(options.to_flags())
