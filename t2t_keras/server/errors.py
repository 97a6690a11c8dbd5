"""A refusal with its HTTP status, and the refusals of the scheduler's limits."""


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
        super().__init__("It took too long: send less at once, or a file.", 504)
        self.has_started = has_started
