"""A refusal, as TF Serving would send it."""


class ApiError(Exception):
    """Becomes {"error": message} with this HTTP status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status
