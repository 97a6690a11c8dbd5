"""A refusal with its HTTP status, those of the scheduler's limits, and one for any error."""

import errno
import logging

from t2t_keras.base.errors import UserError, is_out_of_memory

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


class ApiError(Exception):
    """Becomes {"error": message} with this HTTP status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class TooManyTextsError(ApiError):
    def __init__(self, texts: int, limit: int) -> None:
        super().__init__(f"Give at most {limit} texts at once.")
        self.texts, self.limit = texts, limit


class QueueFullError(ApiError):
    def __init__(self, texts: int) -> None:
        super().__init__("Too many texts are waiting: try again later.", 429)
        self.texts = texts


class TimedOutError(ApiError):
    def __init__(self, has_started: bool) -> None:
        super().__init__(
            "The translation took too long: send less text at once, or send a file.", 504
        )
        self.has_started = has_started


def as_api_error(error: BaseException) -> ApiError:
    """What the client is told. The details of the server's own faults go only to its log."""
    if isinstance(error, ApiError):
        return error
    if isinstance(error, UserError):
        return ApiError(str(error))
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        log.warning(f"A request failed ({error.strerror}): make room on the disk of $TMPDIR.")
        message = f"The server's disk is full ({error.strerror}): make room on it and try again."
        return ApiError(message, 507)
    log.error("A request failed.", exc_info=error)
    if is_out_of_memory(error):
        return ApiError("The server ran out of memory: send less at once, or try later.", 503)
    return ApiError("The server failed at this request: its log has the cause.", 500)
