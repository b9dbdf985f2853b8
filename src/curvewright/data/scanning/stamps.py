"""The ways in which dates, clock times and durations are written."""

import re
from functools import lru_cache

MONTHS = "jan feb mar|mär|mrz apr may|mai jun jul aug sep oct|okt nov dec|dez".split()  # noqa: SIM905
_MONTH = rf"(?P<name>{'|'.join(MONTHS)})[a-zä]{{0,6}}\.?"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})-(?P<month>\d\d)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
    r"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
    rf"(?:[a-z]{{3}},? )?(?P<day>\d\d?)\.?[- /]?{_MONTH}[- /]?(?P<year>\d{{4}}|\d\d)",
    rf"(?:[a-z]{{3}},? )?{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})",
)
_CLOCK = (
    r"(?P<hour>\d{1,5}):(?P<minute>\d\d?)(?::(?P<second>\d\d?))?"
    r"(?:[.,:](?P<fraction>\d{1,15})\d*)? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<side>[+-])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_OTHER_TIMES = (
    # 20240301T093000, 20240301:0930 and 2024-03-01_09-30-00, as in the names of files
    r"(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)[T_:-](?P<hour>\d\d)[-_]?(?P<minute>\d\d)"
    r"(?:[-_]?(?P<second>\d\d)(?:\.(?P<fraction>\d{1,15}))?)?z?",
    # Fri Mar  1 09:30:00 2024, as C prints it
    rf"[a-z]{{3}} {_MONTH} +(?P<day>\d\d?) {_CLOCK} (?P<year>\d{{4}})",
    # 1h 2m 3s and 2 min 3.5 s
    r"(?:(?P<days>\d+) ?d *)?(?:(?P<hour>\d+) ?h *)?(?P<minute>\d+) ?(?P<spelled>m(?:in)?) *"
    r"(?P<second>\d\d?)(?:[.,](?P<fraction>\d{1,15}))? ?s",
)
_PATTERNS = [
    re.compile(rf"\s*\[?{pattern}\]?\s*", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?P<minus>-)?(?:(?P<days>\d+) days?,? )?{_CLOCK}",
        *(rf"{date}(?:(?:T|,? +|_){_CLOCK})?" for date in _DATES),
        *_OTHER_TIMES,
    )
]


@lru_cache(maxsize=4096)
def match_time(shape: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(shape) for pattern in _PATTERNS)), None)
