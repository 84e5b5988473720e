"""Errors that are the user's to fix. Their text names the cause and is shown without a traceback."""


class RotorwiseError(Exception):
    """Anything rotorwise refuses, with the reason."""


class InputError(RotorwiseError, ValueError):
    """A file cannot be read as what it was given for."""


class UsageError(RotorwiseError, ValueError):
    """A call that cannot be carried out as it was made."""


class StoreError(RotorwiseError):
    """The store cannot be opened or written."""
