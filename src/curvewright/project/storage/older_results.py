"""Rewrites a result as format 1 saved it into the fields that it has now."""

from typing import Any

_OF_PENALTY = ("alpha", "alpha_range", "importance", "path")


def gather_penalties(content: Any) -> None:
    """In a project's JSON, moves each result's loose fields of a penalty into one part."""
    waiting = [content]
    while waiting:
        match part := waiting.pop():
            case {"covariance_root": str(), "penalty": kind, "importance": dict()}:
                fields = {name: part.pop(name, None) for name in _OF_PENALTY}
                del part["penalty"]
                part["penalised"] = kind and {"kind": kind, **fields}
            case dict():
                part.pop("averaged_width", None)  # It followed from the width of the bins.
                waiting += part.values()
            case list():
                waiting += part
