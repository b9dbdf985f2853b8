"""Says what each name in a formula is."""

from collections.abc import Mapping

from curvewright.data.table import titled
from curvewright.models.language.outline import Meaning, outline_of
from curvewright.models.language.rewriting import reading_of
from curvewright.models.model import Model
from curvewright.wording.units import simplified


def names_by_role(model: Model, units: Mapping[str, str]) -> dict[str, list[str]]:
    """Under titles such as States. A state that is measured is an output too."""
    outline = outline_of(model.text, model.variables, bool(model.measured.parts))
    outputs = [*reading_of(model).outputs]

    def meaning(wanted: Meaning) -> list[str]:
        return [name for name, it in outline.meanings.items() if it == wanted]

    def column(name: str, index: int) -> str:
        return (
            name
            if name == model.variables[index]
            else f"{name}, the column {model.variables[index]}"
        )

    found = {
        "Variable": [column(*each) for each in outline.variables.items()],
        "State": meaning(Meaning.STATE),
        "Unknown": meaning(Meaning.UNKNOWN),
        "Helper": [name for name in meaning(Meaning.HELPER) if name not in outputs],
        "Output": outputs or ["the last line"],
        "Parameter": [titled(name, simplified(units.get(name, ""))) for name in model.parameters],
    }
    return {f"{title}s" if it[1:] else title: it for title, it in found.items() if it}
