"""Takes the baseline out of a catalogue formula, and leaves the rest as it is written."""

import re
from collections.abc import Iterable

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
