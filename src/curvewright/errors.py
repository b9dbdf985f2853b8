"""The exceptions that every layer shares."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the place."""


class Cancelled(Exception):
    """Unwinds a long job after the user has asked it to stop."""
