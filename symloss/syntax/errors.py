"""The one error that bad input raises."""


class InputError(ValueError):
    """Input that symloss cannot accept. The message names the cause and the place."""
