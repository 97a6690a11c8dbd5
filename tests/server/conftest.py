import dataclasses

import pytest

from t2t_keras.export.ctranslate2 import export_ctranslate2
from tests import tiny


@pytest.fixture(scope="session")
def fast_models(tmp_path_factory):
    """The shipped model for CTranslate2, and the same weights said to go the other way."""
    folder, shipped = tmp_path_factory.mktemp("fast"), tiny.load(tiny.SHIPPED)
    turned = dataclasses.replace(shipped.info, source_lang="de", target_lang="en")
    export_ctranslate2(shipped, folder / "en_de", "float32")
    export_ctranslate2(dataclasses.replace(shipped, info=turned), folder / "de_en", "float32")
    return folder / "en_de", folder / "de_en"
