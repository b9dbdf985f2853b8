"""Undo and redo, as a list of documents."""

from dataclasses import dataclass, replace

from curvewright.document.state import Document


@dataclass(frozen=True)
class _Step:
    document: Document
    label: str = ""
    gesture: object = None


class History:
    def __init__(self, document: Document) -> None:
        self._steps = [_Step(document)]
        self._position = 0

    @property
    def document(self) -> Document:
        return self._steps[self._position].document

    @property
    def undo_label(self) -> str | None:
        return self._steps[self._position].label if self._position else None

    @property
    def redo_label(self) -> str | None:
        following = self._steps[self._position + 1 :]
        return following[0].label if following else None

    def record(self, document: Document, label: str, gesture: object = None) -> None:
        """Edits in a row with an equal ``gesture``, such as one slider drag, make one step."""
        del self._steps[self._position + 1 :]
        if gesture is not None and self._position and self._steps[-1].gesture == gesture:
            self._steps.pop()
        self._steps.append(_Step(document, label, gesture))
        self._position = len(self._steps) - 1

    def amend(self, document: Document) -> None:
        """Adds a consequence to the present step, such as the refit that an edit set off."""
        self._steps[self._position] = replace(self._steps[self._position], document=document)

    def undo(self) -> None:
        self._position = max(self._position - 1, 0)

    def redo(self) -> None:
        self._position = min(self._position + 1, len(self._steps) - 1)
