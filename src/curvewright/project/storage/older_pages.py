"""Rewrites the export settings in the JSON of formats 1 and 2, whose figures had one panel."""

import re
from typing import Any

from curvewright.project.figure_checks import LONGEST_TEXT
from curvewright.project.pages import MAIN
from curvewright.project.storage.checks import MismatchError


def rewrite_pages(content: Any) -> None:
    """Raises ``MismatchError``."""
    try:
        if "document" in content:
            batch = content["document"].get("batch")
            for each in (
                *content["document"].get("datasets", ()),
                *([batch["setup"]] if batch else ()),
            ):
                each["starts"] = _rewrite(each.get("pages", {}))
        else:
            project = content["project"]["project"]
            starts = {it["sheet"]: _rewrite(it.get("pages", {})) for it in project["figures"]}
            for sheet in project["sheets"]:
                sheet["starts"] = starts.get(sheet["id"], {})
    except (AttributeError, LookupError, TypeError) as error:
        raise MismatchError("a part is missing, or holds what does not belong there") from error


def _rewrite(pages: dict[str, Any]) -> dict[str, str]:
    """Gives the starts of the columns of dates, which were kept in the titles of their axes."""
    starts = {}
    for name, page in pages.items():
        axes = {}
        for usual, own in page.pop("wording", {}).items():
            dated = re.fullmatch(rf"{re.escape(usual[:-1])} since ([-\d:. ]+(?:UTC)?)\)", own)
            if dated and name == MAIN:
                starts[usual] = dated[1]
            else:
                axes[usual] = {"title": _as_typed(own)}
        page["title"] = _as_typed(page.get("title", ""))
        page["subplots"] = [{"axes": axes, "box": {"place": page.pop("box", "automatic")}}]
    return starts


def _as_typed(plain: str) -> str:
    """Nothing was typeset then. No page had room for what is cut off."""
    return plain[: LONGEST_TEXT // 2].replace("$", r"\$")
