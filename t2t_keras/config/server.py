"""The settings of `serve`."""

from dataclasses import dataclass

from t2t_keras.config.decoding import ENGINES, PREFIX_HELP, QUANTIZATIONS
from t2t_keras.config.options import Options, one_input, option


@dataclass(frozen=True, kw_only=True)
class ServerConfig(Options):
    """Serving"""

    model_dir: tuple[str, ...] = option(
        (), "A model to serve. If it is an export, its new versions are picked up. Repeatable."
    )
    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    prefix: str = option("", PREFIX_HELP)
    engine: str = option(
        "auto", "The library that runs the models. auto is each model's default.", choices=ENGINES
    )
    quantization: str = option(
        "auto",
        "The arithmetic of ctranslate2. auto is each model's default.",
        choices=QUANTIZATIONS,
    )
    model_name: str = option(
        "", "The first model's name in /v1/models/NAME. By default, its folder's name."
    )
    host: str = option("127.0.0.1", "The address to listen on. 0.0.0.0 opens it to the network.")
    port: int = option(8501, "The port to listen on. 0 takes any free port.", least=0, below=2**16)
    max_body_bytes: int = option(4 * 2**20, "A larger request gets a 413.", least=1)
    max_batch_size: int = option(1024, "A request with more texts gets a 400.", least=1)
    max_queue_size: int = option(4096, "With this many texts waiting, more are refused.", least=1)
    timeout_seconds: float = option(30.0, "A request that takes longer gets a 504.", least=1e-3)
    glossary: tuple[str, ...] = option(
        (), "A file of required terms for every request outside /v1. Repeatable."
    )
    glossary_dir: str = option(
        "", "The folder for clients' glossaries. By default, ~/.local/share/t2t-keras/glossaries."
    )
    memory: tuple[str, ...] = option(
        (), "A translation memory for every request outside /v1. Repeatable."
    )
    correction_dir: str = option(
        "", "The folder for clients' corrections. By default, ~/.local/share/t2t-keras/corrections."
    )
    max_upload_bytes: int = option(32 * 2**20, "A larger document gets a 413.", least=1)
    keep_files_minutes: float = option(
        30.0, "A translated document is deleted after this long.", least=1e-3
    )
    api_keys_file: str = one_input(
        "", "A file with one API key on each line. Without it, no key is needed."
    )
    allow_origin: tuple[str, ...] = option(
        (), "A web site that may call the server, such as https://example.org. Repeatable."
    )
    allow_host: tuple[str, ...] = option(
        (),
        "A host name under which the server is reached, such as a proxy's. Other names get a 403, "
        "except for loopback names. Repeatable.",
    )
