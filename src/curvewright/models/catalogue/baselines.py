"""Takes the baseline out of a catalogue formula, and leaves the rest as it is written."""

import re
from collections.abc import Iterable, Mapping

SUFFIX = "-no-baseline"
"""Added to an entry's name, it names the entry without its baseline."""


def zeroed(formula: str, names: Iterable[str]) -> str:
    """Without the terms, at any depth, that are one of these parameters or its product with x."""
    for name in names:
        term = rf"{name}(?:\*x)?"
        formula = re.sub(rf" [+-] {term}(?= [+-] |\)|$)", "", formula)
        formula = re.sub(rf"(?:^|(?<=\()){term} \+ ", "", formula)
        formula = re.sub(rf"(?:^|(?<=\()){term} - ", "-", formula)
    formula = re.sub(r"(?<!\w)\((\w+)\)", r"\1", formula)
    return re.sub(r" \+ \(-(\w+)\)", r" - \1", formula)


def surviving(derived: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    """The quantities that keep a meaning, which a ratio to the baseline does not."""
    left = {label: zeroed(formula, names) for label, formula in derived.items()}
    return {k: text for k, text in left.items() if set(re.findall(r"\w+", text)).isdisjoint(names)}
