"""The shapes of line numbers and equipment tags."""

import re

_SIZE = r"""(?:\d[ -])?\d/\d(?:"|'')|\d{1,4}(?:\.\d{1,2})?(?:"|''|in)?|DN\d{2,4}"""
_A_DATE = r"\d\d? ?- ?(?:JAN|FEB|MAR|APR|MAY|JUNE?|JULY?|AUG|SEPT?|OCT|NOV|DEC) ?- ?(?:19|20)?\d\d(?![\w-])"
LINE_NUMBER = re.compile(
    rf"""(?<![\w/.-])(?!{_A_DATE})(?:\d{{2,3}}-)?(?:{_SIZE})(?: ?- ?|(?<=") ?)"""
    r"""[A-Z][A-Z0-9]{0,3} ?- ?\d[\dOIl]{1,6}[A-Z]?(?:-[A-Z0-9]+"?)*(?!\w)"""
)
ANY_TAG = re.compile(r"""(?<![\w"/.-])[A-Z0-9][A-Z0-9"]*(?:[-_/.][A-Z0-9"]+)*(?![\w])""")
VESSEL_TAG = re.compile(
    r"(?:\d{1,4}-?)?(?:V|D|C|E|R|T|S|F|K|PV|VS|VE|DR|HE|HX|KO|KOD|FA|DA|EA)-?\d{2,5}-?[A-Z]?"
)
TANK_TAG = re.compile(r"(?:\d{1,4}-?)?(?:TK|TNK|TANK|AST)-?\d+-?[A-Z]?")
_LOOKALIKES = str.maketrans("OILSB", "01158")


def is_line_number(tag: str) -> bool:
    """False also where it could be either: 18-V-317 may be a vessel of unit 18."""
    return bool(LINE_NUMBER.fullmatch(tag)) and not VESSEL_TAG.fullmatch(tag) and not TANK_TAG.fullmatch(tag)


def folded(tag: str) -> str:
    """Equal for spellings that differ only in punctuation or in characters that OCR confuses."""
    return re.sub(r"[\W_]", "", tag.upper()).translate(_LOOKALIKES)
