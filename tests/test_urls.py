from pathlib import Path

import pytest

from t2t_keras.errors import UserError
from t2t_keras.files import is_url, refuse_url


@pytest.mark.parametrize(
    "url", ["gs://bucket/run", "S3://b", Path("gs://bucket/run"), "simplecache::s3://b/run"]
)
def test_a_url_is_refused_by_its_flag(url):
    with pytest.raises(UserError, match="--model_dir=.* is a URL"):
        refuse_url("model_dir", url)


@pytest.mark.parametrize("path", ["", "runs/a", "C:/runs", "C:\\runs", "./gs:/b", "run-12:30/a"])
def test_a_path_is_no_url(path):
    assert not is_url(path)
