"""The settings of `serve`."""

from dataclasses import dataclass

from t2t_keras.config.decoding import ENGINES, PREFIX_HELP, QUANTIZATIONS
from t2t_keras.config.options import Options, one_input, option


@dataclass(frozen=True, kw_only=True)
class ServerConfig(Options):
    """Serving"""

    model_dir: tuple[str, ...] = option(
        (), "An export, whose new versions are picked up, or any other model. Repeatable."
    )
    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    prefix: str = option("", PREFIX_HELP)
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
    memory: tuple[str, ...] = option(
        (), "Earlier translations, which guide every request outside /v1. Repeatable."
    )
    correction_dir: str = option(
        "", "Keeps clients' corrections: ~/.local/share/t2t-keras/corrections."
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
