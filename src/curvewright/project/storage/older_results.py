"""Rewrites the results in an older project's JSON, so that today's classes can hold them."""

from typing import Any

from curvewright.project.storage.older_formulas import reading_with

_OF_PENALTY = ("alpha", "alpha_range", "importance", "path")


def rewrite_results(content: Any) -> None:
    waiting = [content]
    while waiting:
        if isinstance(part := waiting.pop(), list):
            waiting += part
        elif isinstance(part, dict):
            _keep_saved_curve(part)
            _gather_penalty(part)
            part.pop("averaged_width", None)  # It followed from the width of the bins.
            waiting += part.values()


def _keep_saved_curve(part: dict[str, Any]) -> None:
    """A formula that no longer has the saved parameters is written so that it does."""
    match part:
        case {"model": {"text": str(text), "variables": [*columns]}, "values": {**values}}:
            names = list(map(str, values))
            part["model"]["text"] = reading_with(text, tuple(map(str, columns)), names) or text


def _gather_penalty(part: dict[str, Any]) -> None:
    match part:
        case {"covariance_root": str(), "penalty": kind, "importance": dict()}:
            fields = {name: part.pop(name, None) for name in _OF_PENALTY}
            del part["penalty"]
            part["penalised"] = kind and {"kind": kind, **fields}
