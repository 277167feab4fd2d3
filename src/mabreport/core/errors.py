"""Errors that are the user's to mend. Commands print them without a traceback."""


class MabreportError(Exception):
    """Base of every error whose message is meant for the user."""


class StudyError(MabreportError):
    """The study is wrong, or past a limit."""


class PolicyError(MabreportError):
    """A policy file does not compile, raises, or picks an arm that does not exist."""


class TextError(MabreportError):
    """The author's text or template is wrong."""


class ResultsError(MabreportError):
    """A results folder, snapshot or intermediate file cannot be used."""
