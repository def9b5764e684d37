"""The error that users are meant to see."""


class ModelError(ValueError):
    """A value, file or request that cannot be used. Its message names the cause."""
