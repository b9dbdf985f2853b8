"""A figure's look, apart from its data, and the files that keep one for other projects."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from curvewright.errors import InputError
from curvewright.files import explaining_failure, is_there, readable, save_bytes, user_folder
from curvewright.project.figure_parts import Dash, Letters, Marker, Placement, SeriesLook, Theme
from curvewright.project.pages import PageSetup, Part
from curvewright.project.storage import schema
from curvewright.project.storage.checks import MismatchError

SUFFIX = ".cwstyle"
_MARK, _VERSION = "curvewright_style", 1
_LARGEST_FILE = 1_000_000
_LONGEST_NAME = 80
_FEWEST_LOOKS = 12
"""Looks are taken in turn, so a style from one red series would otherwise make them all red."""


@dataclass(frozen=True)
class Size:
    """As in ``PageSetup``."""

    width: float = PageSetup.width
    height: float | None = None
    font_size: float = PageSetup.font_size
    dpi: float = PageSetup.dpi


@dataclass(frozen=True)
class FigureStyle:
    """What is None stays as the figure has it."""

    name: str = ""
    size: Size | None = None
    theme: Theme = Theme()  # noqa: RUF009
    letters: Letters | None = None
    legend: Placement | None = None
    box: Placement | None = None
    hidden: tuple[Part, ...] | None = None
    residuals: bool | None = None
    band: bool | None = None


def _black(number: int) -> SeriesLook:
    """Five markers, filled and open, and four kinds of line."""
    markers = (Marker.CIRCLE, Marker.SQUARE, Marker.UP, Marker.DIAMOND, Marker.DOWN)
    lines = (Dash.SOLID, Dash.DASHED, Dash.DOTTED, Dash.DASH_DOT)
    return SeriesLook(
        colour="#000000", marker=markers[number % 5], filled=number % 2 == 0, line=lines[number % 4]
    )


BUILT_IN = (
    FigureStyle("Standard"),
    FigureStyle("Black and white", theme=Theme(series=tuple(map(_black, range(20))))),
    FigureStyle("Open frame", theme=Theme(boxed=False, ticks_inside=False)),
    FigureStyle("Grid", theme=Theme(grid=True)),
)


def style_of(name: str, setup: PageSetup, keys: Sequence[str]) -> FigureStyle:
    """``keys`` are those of the figure's series, in order."""
    turns = setup.theme.series or (SeriesLook(),)
    own = [setup.series.get(key, SeriesLook()) for key in keys]
    own += [SeriesLook()] * (max(len(turns), _FEWEST_LOOKS) - len(own))
    looks = tuple(_over(turns[number % len(turns)], look) for number, look in enumerate(own))
    first = next(each for each in setup.subplots if each.inset is None)
    return FigureStyle(
        name,
        Size(setup.width, setup.height, setup.font_size, setup.dpi),
        replace(setup.theme, series=looks if set(looks) != {SeriesLook()} else ()),
        setup.arrangement.letters,
        replace(first.legend, omitted=()),
        replace(first.box, omitted=()),
        setup.hidden,
        first.residuals,
        first.band,
    )


def _over(general: SeriesLook, own: SeriesLook) -> SeriesLook:
    chosen = {each.name: getattr(own, each.name) for each in fields(own)}
    return replace(replace(general, **_without_none(chosen)), name=None)


def styled(setup: PageSetup, style: FigureStyle) -> PageSetup:
    """The style is copied in. Names, titles, limits and notes stay as they are."""

    def placed(old: Placement, new: Placement | None) -> Placement:
        return old if new is None else replace(new, omitted=old.omitted)

    switches = _without_none({"residuals": style.residuals, "band": style.band})
    subplots = tuple(
        each
        if each.inset
        else replace(
            each,
            legend=placed(each.legend, style.legend),
            box=placed(each.box, style.box),
            **switches,
        )
        for each in setup.subplots
    )
    names = {key: look.name for key, look in setup.series.items() if look.name is not None}
    return replace(
        setup,
        **vars(style.size) if style.size else {},
        theme=style.theme,
        series={key: SeriesLook(name) for key, name in names.items()},
        subplots=subplots,
        arrangement=replace(setup.arrangement, letters=style.letters or setup.arrangement.letters),
        hidden=setup.hidden if style.hidden is None else style.hidden,
    )


def read_style(path: Path) -> FigureStyle:
    """One with no name takes its file's. Raises ``InputError``."""
    with explaining_failure("read", path), path.open("rb") as file:
        content = file.read(_LARGEST_FILE)
    title = readable(path.name)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{title} is not a Curvewright style, or is damaged: {error}.") from error
    if not isinstance(data, dict) or _MARK not in data:
        raise InputError(f"{title} is not a Curvewright style.")
    if data.pop(_MARK) != _VERSION:
        raise InputError(f"{title} is a style from a newer Curvewright.")
    try:
        style = schema.decode(data, FigureStyle, dict[str, Any]().__getitem__)
        styled(PageSetup(), style).check()
    except (InputError, MismatchError) as error:
        raise InputError(f"The style {title} is damaged: {str(error).rstrip('.')}.") from error
    looks = tuple(replace(each, name=None) for each in style.theme.series)
    name = _tidy(style.name) or _tidy(path.stem)
    return replace(style, name=name[:_LONGEST_NAME], theme=replace(style.theme, series=looks))


def write_style(style: FigureStyle, path: Path, sources: Sequence[str | Path] = ()) -> None:
    """Raises ``InputError``."""
    data = {_MARK: _VERSION, **_without_none(schema.encode(style, str))}
    save_bytes(path, f"{json.dumps(data, indent=2, ensure_ascii=False)}\n".encode(), sources)


def _without_none(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_none(each) for key, each in data.items() if each is not None}
    return list(map(_without_none, data)) if isinstance(data, list | tuple) else data


def _tidy(name: str) -> str:
    return " ".join(readable(name).split())


def _is_called(style: FigureStyle, name: str) -> bool:
    """Hyphens may stand for spaces, which saves quotes on the command line."""
    one, other = (_tidy(each.replace("-", " ")).casefold() for each in (style.name, name))
    return one == other


def _folder() -> Path:
    return user_folder() / "styles"


def _saved() -> dict[Path, FigureStyle]:
    found = {}
    for path in _folder().glob(f"*{SUFFIX}"):
        with suppress(InputError):
            found[path] = read_style(path)
    return found


def saved_styles() -> list[FigureStyle]:
    """The user's own, by name. A damaged file is passed over, and left as it is."""
    return sorted(_saved().values(), key=lambda each: each.name.casefold())


def has_style(name: str) -> bool:
    """Whether ``keep_style`` would replace one."""
    return any(_is_called(each, name) for each in saved_styles())


def keep_style(style: FigureStyle) -> None:
    """In place of any other of its name. Raises ``InputError``."""
    name = _tidy(style.name)
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A style needs a name, of {_LONGEST_NAME} characters at most.")
    if any(_is_called(each, name) for each in BUILT_IN):
        raise InputError(f"“{name}” is a built-in style. Choose another name.")
    # The digest keeps apart names that a disk would not, and avoids those that Windows reserves.
    digest = hashlib.sha1(name.casefold().encode(), usedforsecurity=False).hexdigest()[:8]
    words = re.findall("[a-z0-9]+", name.lower())
    new = _folder() / f"{'-'.join([*words, digest])}{SUFFIX}"
    path = next((path for path, each in _saved().items() if _is_called(each, name)), new)
    with explaining_failure("make", _folder()):
        _folder().mkdir(parents=True, exist_ok=True)
    write_style(replace(style, name=name), path)


def forget_style(name: str) -> None:
    """Raises ``InputError``."""
    for path, style in _saved().items():
        if _is_called(style, name):
            with explaining_failure("delete", path):
                path.unlink()


def find_style(wanted: str) -> FigureStyle:
    """By its name, or else its file. Raises ``InputError``."""
    known = [*BUILT_IN, *saved_styles()]
    if style := next((each for each in known if _is_called(each, wanted)), None):
        return style
    if is_there(wanted) or wanted.lower().endswith(SUFFIX):
        return read_style(Path(wanted))
    names = ", ".join(f"“{each.name}”" for each in known)
    raise InputError(f"There is no style or file called “{wanted}”. The styles are {names}.")
