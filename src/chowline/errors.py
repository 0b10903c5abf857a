"""The library's exceptions. Each message is written for the user who caused it."""


class ChowlineError(Exception):
    """The base of every error that Chowline raises on purpose."""


class InputError(ChowlineError, ValueError):
    """A file, setting or row cannot be used; the message names the cause."""


class LimitError(InputError):
    """The input is past a stated limit; the message gives its size and the limit."""


class TextModelError(InputError):
    """A sentence encoder cannot be found or run, or is not the one that a model was trained with."""
