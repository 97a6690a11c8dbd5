"""`train`"""

import shlex
from dataclasses import dataclass

from t2t_keras.base import plugins
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group, regroup
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.options import Options, option
from t2t_keras.config.run import PARTS, RunConfig, default_model_dir
from t2t_keras.config.tasks import label
from t2t_keras.training.settings import make_request
from t2t_keras.training.signals import Interrupted


@dataclass(frozen=True, kw_only=True)
class RecipeFlags(Options):
    """Recipes"""

    # It is here for the help alone, as every command opens its flagfiles before it parses.
    flagfile: str = option(
        "",
        "A file of options, or the name of a built-in one: small to train on a CPU, finetune, or "
        "the paper's base and big. Later options override it.",
    )


# A flag that is not named here is listed under the heading of its config, such as "Model".
HEADINGS = {
    "Most runs need only these": """flagfile train_data dev_data dataset source_lang target_lang
        init_from model_dir train_minutes train_steps""",
    "Data": "",
    "Reading files": "source_column target_column encoding header delimiter quoting sheet",
    "Filtering the training pairs": """max_length max_length_ratio max_examples drop_duplicates
        drop_copies drop_leaks drop_worst scorer""",
    "Making more training pairs": """teacher source_text back_translator target_text
        teacher_beam_size augment""",
    "Vocabulary": "vocab_size vocabulary vocab_from",
    "Model": "",
    "Pretrained weights": """freeze lora_rank blend prefix encoder_from decoder_from
        pretrained_weights""",
    "Training": "",
    "Optimiser and learning rate": """optimizer adam_betas learning_rate warmup_steps schedule
        decay_share weight_decay clip_norm""",
    "Regularisation": """dropout attention_dropout activation_dropout token_dropout subword_dropout
        label_smoothing consistency""",
    "Validation and checkpoints": """metric eval_steps eval_share log_steps checkpoint_steps
        checkpoint_minutes average_checkpoints keep_checkpoints""",
    "Saving and exporting": "export export_dir card_note save_to cache_dir",
}
CONFIGS = (RecipeFlags, RunConfig, *PARTS.values())
FLAGS = regroup(
    {heading: fields for config in CONFIGS for heading, fields in group(config).items()}, HEADINGS
)
FLAGS |= PLUGIN_FLAGS


def run(given: Given) -> int:
    config = make_config(given)
    plugins.require(plugins.plugged_in(config.model, config.training))  # Before the slow import.
    import_tensorflow_quietly()
    from t2t_keras.training.run import carry_out

    try:
        result = carry_out(config)
    except Interrupted as stop:
        return 128 + stop.signal_number
    if result:
        scores = ", ".join(f"{label(name)} {value:.2f}" for name, value in result.scores.items())
        split = "Dev" if config.data.test_on_dev else "Test"
        print(f"{split} {scores}, after training on {result.corpus}")
        for key, own in result.directions.items():
            print(f"  {key}: " + ", ".join(f"{label(n)} {value:.2f}" for n, value in own.items()))
        if result.test_tokenized_bleu is not None:
            print(f"Paper-style BLEU {result.test_tokenized_bleu:.2f}, tokenised as in the paper")
        if result.parent_scores:
            width = max(6, *map(len, result.parent_scores))
            print(f"\n{'':{width}}{'base':>8}{'tuned':>8}{'gain':>8}")
            for name, new in result.scores.items():
                if (old := result.parent_scores.get(name)) is not None:
                    print(f"{label(name):{width}}{old:8.2f}{new:8.2f}{new - old:+8.2f}")
            print()
        print(f"Signature: {result.signature}")
        if result.export:
            print(f"Exported to {result.export}. To translate what you type:")
            source, target = config.data.directions[0] if result.directions else ("", "")
            direction = f" --source_lang={source} --target_lang={target}" * bool(source)
            print(f"  t2t-keras translate --model_dir={shlex.quote(result.export)}{direction}")
        elif config.export:
            print("Not exported, as TF Text is missing. Where it is installed, run:")
            print(f"  t2t-keras export --model_dir={shlex.quote(result.model_dir)}")
    return 0


def make_config(given: Given) -> RunConfig:
    """The request that these flags make."""
    asked = dict(given.values)
    if not asked.get("model_dir"):
        names = [path.stem for path in given.flagfiles[-1:]]
        asked["model_dir"] = str(default_model_dir(*names))
    if "protect" in asked:
        asked.setdefault("train_with_masks", asked["protect"])
    # Of two flags that replace each other, the command line's beats a flagfile's.
    for flag, rival in (("batch_tokens", "batch_sentences"), ("dataset", "train_data")):
        if flag in given.on_command_line and rival not in given.on_command_line:
            asked.pop(rival, None)
    return make_request(asked)
