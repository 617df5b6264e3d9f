"""Sorts a reviewer's answers: most are about what the report says, some about which rate governs."""

import re
from collections.abc import Mapping
from typing import cast, get_args

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.assessment import RateMethod

_RATE_KEY = re.compile(r"points\[(.+)\]\.governing_rate")
_BY_RULE = "none"


def is_rate_choice(key: str) -> bool:
    return _RATE_KEY.fullmatch(key) is not None


def about_the_report(answers: Mapping[str, str]) -> dict[str, str]:
    return {key: answer for key, answer in answers.items() if not is_rate_choice(key)}


def rate_choices(answers: Mapping[str, str]) -> dict[str, RateMethod]:
    """By point id."""
    choices = {}
    for key, answer in answers.items():
        method = re.sub("[ -]", "_", answer.lower())
        if (match := _RATE_KEY.fullmatch(key)) and method != _BY_RULE:
            if method not in get_args(RateMethod):
                accepted = ", ".join(get_args(RateMethod))
                raise InvalidInput(
                    "BAD_ANSWER", f"{key} cannot be {answer!r}.", f"Give {accepted} or {_BY_RULE}."
                )
            choices[match[1]] = cast(RateMethod, method)
    return choices
