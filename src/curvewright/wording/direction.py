"""Keeps a line of results in order when a name or a unit in it runs from right to left."""

import re

MARK = "\N{LEFT-TO-RIGHT MARK}"
"""Word and older viewers know this, where they draw Unicode's isolates as boxes."""
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_PHRASE = re.compile(
    rf"{_LETTER}(?:[ _/·.'\"\u200c-]?{_LETTER})*+(?:[ _-]?\d++(?![.,]\d|%| ?[±×+−]| to ))?"
)
"""Words, with the whole number that may end a name."""
_PROSE = re.compile(rf"{_LETTER}(?!.*(?:[=±\t]|  ))")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _PHRASE.search(text) is not None


def in_order(text: str) -> str:
    """For display only. Each Hebrew or Arabic phrase is fenced in, so that it moves no number.

    A line of prose in such a script is left to run its own way.
    """
    if not has_right_to_left(text):
        return text
    return "\n".join(
        line if _is_prose(line) else MARK + _PHRASE.sub(rf"\g<0>{MARK}", line)
        for line in text.replace(MARK, "").split("\n")
    )


def _is_prose(line: str) -> bool:
    own, latin = (len(re.findall(each, line)) for each in (_LETTER, "[A-Za-z]"))
    return _PROSE.match(line) is not None and own > latin


def in_visual_order(line: str) -> str:
    """For what draws letter after letter from the left."""
    if not has_right_to_left(line):
        return line
    from fpdf.bidi import BidiParagraph

    before, after = line[: -len(line.lstrip())], line[len(line.rstrip()) :]
    placed = BidiParagraph(in_order(line.strip())).get_all()[1]
    mirrored = str.maketrans("()[]{}<>", ")(][}{><")
    letters = (it.character.translate(mirrored if it.embedding_level % 2 else {}) for it in placed)
    return before + "".join(letters).replace(MARK, "") + after
