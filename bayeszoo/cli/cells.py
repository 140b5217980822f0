"""What the text of one cell looks like: a number, a bit, a quantity or a label."""

import re
import unicodedata

from bayeszoo.cli.files import Table

BITS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# These are bits in a cell, but in a first row they are more often names.
INITIALS = {"y": 1.0, "n": 0.0}
OTHER_MARK = {".": ",", ",": "."}
# A number under each decimal mark. Its thousands may be set off by the other mark, a space or an apostrophe.
NUMBER = {
    mark: rf"^[+-]?(?:(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    rf"|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?)$"
    for mark, other in OTHER_MARK.items()
}
_PLAIN_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_DATE_OR_TIME = r"\d+([-/.])\d+\1\d+|\d+:\d\d"


def is_observation(text: str) -> bool:
    """Say whether a cell reads as a number or a bit."""
    return text.strip().lower() in BITS or any(re.match(form, text.strip()) for form in NUMBER.values())


def is_quantity(text: str) -> bool:
    """Say whether a cell seems meant as a number or a bit: 12, $12 and 12 kg, but not A12 or a date."""
    return is_observation(text) or bool(re.match(r"\W*\d", text) and not re.match(_DATE_OR_TIME, text))


def title_hint(table: Table, row: int) -> str:
    """Return advice to add to an error, if no number stands between the header and the end of this row."""
    cells = (cell for above in table.top[table.header_row : row] for cell in above)
    may_be_title = row <= len(table.top) and not any(map(is_observation, cells))
    return " If a title stands above the header, give --header-row." if may_be_title else ""


def plain_label(text: str) -> str:
    """Return a label without what cannot be seen: outer spaces, and how its accents are stored."""
    return unicodedata.normalize("NFC", text.strip())


def folded(text: str) -> str:
    """Return what is left of a name without its letter case, spacing and punctuation."""
    return re.sub(r"[\s_.-]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def reading_order(label: object) -> tuple[object, ...]:
    """Return a key that sorts labels as a spreadsheet does: 5 before 10, and numbers before text."""
    if isinstance(label, tuple):
        return tuple(map(reading_order, label))
    text = str(label)
    return (0, float(text.replace(",", ".")), text) if _PLAIN_NUMBER.fullmatch(text) else (1, 0, text)
