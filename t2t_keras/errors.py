"""The one exception that means "the user can fix this"."""


class UserError(Exception):
    """A mistake in the input. The message is one line that names the cause and the mend."""
