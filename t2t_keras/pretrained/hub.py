"""One commit of a model on the Hugging Face Hub."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import huggingface_hub

from t2t_keras.base.errors import UserError
from t2t_keras.base.network import check_host

CONVERTER = "SFconvertbot"  # The Hub's own, which offers safetensors in a pull request.
NO_NETWORK = (
    "could not be fetched from the Hugging Face Hub: check the network, or give a folder with "
    "its files"
)


class HubModel:
    """`fault` makes the error for a cause and its mend."""

    def __init__(self, name: str, revision: str, fault: Callable[[str], UserError]) -> None:
        self.name, self.revision, self.fault = name, revision, fault
        self.is_offline = not _hub_answers()
        with self._naming_failures():
            # Every other file comes from the commit that this one came from.
            self.commit = self._download("config.json", revision or None).parent.name

    def find(self, file: str, revision: str = "") -> Path | None:
        from huggingface_hub import errors  # Late, as it loads slowly.

        with self._naming_failures():
            try:
                return self._download(file, revision or self.commit)
            except errors.EntryNotFoundError as error:
                if self.is_offline or _status(error) == 404:
                    return None
                raise

    def conversion(self) -> str:
        """The revision at which the Hub has turned these very weights into safetensors, if any."""
        from huggingface_hub import constants, errors  # Late, as it loads slowly.

        if self.is_offline:
            raise self.fault(NO_NETWORK)
        api = huggingface_hub.HfApi(constants.ENDPOINT)
        with contextlib.suppress(errors.HfHubHTTPError):  # A mirror may not list pull requests.
            offers = api.get_repo_discussions(
                self.name, author=CONVERTER, discussion_type="pull_request"
            )
            for offer in offers:
                revision = str(offer.git_reference)
                if offer.author == CONVERTER and self._has_same_pickles(api, revision):
                    return revision
        return ""

    def _has_same_pickles(self, api: "huggingface_hub.HfApi", revision: str) -> bool:
        def pickles(revision: str) -> dict[str, str | None]:
            files = api.model_info(self.name, revision=revision, files_metadata=True).siblings
            return {
                file.rfilename: file.blob_id
                for file in files or ()
                if file.rfilename.startswith("pytorch_model")
            }

        return pickles(revision) == pickles(self.commit) != {}

    def _download(self, file: str, revision: str | None) -> Path:
        return Path(
            huggingface_hub.hf_hub_download(
                self.name,
                file,
                revision=revision,
                local_files_only=self.is_offline,
            )
        )

    @contextlib.contextmanager
    def _naming_failures(self) -> Iterator[None]:
        from huggingface_hub import constants, errors  # Late, as it loads slowly.

        logger = logging.getLogger("huggingface_hub")
        level = logger.level
        logger.setLevel(logging.ERROR)  # It would add a line for each retry.
        try:
            yield
        except errors.GatedRepoError:
            raise self.fault(
                f"is gated: accept its terms at {constants.ENDPOINT}/{self.name}, and set HF_TOKEN"
            ) from None
        except errors.RevisionNotFoundError:
            raise self.fault(f"has no revision {self.revision}: check what follows the @") from None
        except (errors.EntryNotFoundError, errors.HFValidationError, errors.HTTPError) as error:
            if isinstance(error, errors.HFValidationError) or _status(error) in (401, 403, 404):
                raise self.fault(
                    "is neither a folder nor a model that the Hugging Face Hub gives you: check "
                    "the name, and set HF_TOKEN for a private one"
                ) from None
            raise self.fault(NO_NETWORK) from None
        finally:
            logger.setLevel(level)


def read_card(readme: Path) -> dict[str, object]:
    """The metadata at the top of a model's README."""
    try:
        return huggingface_hub.metadata_load(readme) or {}
    except Exception:  # Its author's own YAML, whose faults do the model no harm.
        return {}


def _hub_answers() -> bool:
    from huggingface_hub import constants  # Late, as it loads slowly.

    if constants.HF_HUB_OFFLINE:
        return False
    try:
        check_host(constants.ENDPOINT)
    except OSError:
        return False
    return True


def _status(error: BaseException) -> int | None:
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    return next((each.status_code for each in responses if each is not None), None)
