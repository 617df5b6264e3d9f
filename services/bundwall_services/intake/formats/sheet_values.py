"""A spreadsheet's stored values as text, the same for every kind of workbook."""

import re
from datetime import datetime, time
from decimal import Decimal

from bundwall_services.intake.formats.runs import tidy

FORMAT_LITERALS = re.compile(r'"([^"]*)"|\\(.)|\[[^]]*]|[_*].')


def value_text(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return figure_text(value, number_format)
    if isinstance(value, datetime):
        shows_time = value.time() != time() and "h" in number_format.lower()
        return value.isoformat(" ", "minutes") if shows_time else value.date().isoformat()
    return tidy(str(value))


def figure_text(value: float, number_format: str) -> str:
    """The whole stored value, with at least the digits, and the words, that its format shows."""
    section = number_format.split(";")[0]
    pattern = FORMAT_LITERALS.sub(lambda literal: "\0" * len(literal[0]), section)
    # Excel keeps 15 digits; the rest of a float is noise from arithmetic.
    number = Decimal(f"{value:.15g}").scaleb(2 if "%" in pattern else 0)
    digits = re.search(r"General|(?=\.?[0#])[#,]*(0*)[#,]*(?:\.(0*)#*)?", pattern)
    if digits is None or "E+" in pattern:
        return f"{number:f}"
    whole, _, decimals = f"{abs(number):f}".partition(".")
    decimals = decimals.ljust(len(digits[2] or ""), "0")
    figure = "-" * (number < 0) + whole.zfill(len(digits[1] or "")) + ("." + decimals if decimals else "")

    def words(part: str) -> str:
        return "".join(quoted + escaped for quoted, escaped in FORMAT_LITERALS.findall(part))

    return tidy(
        words(section[: digits.start()]) + figure + "%" * ("%" in pattern) + words(section[digits.end() :])
    )
