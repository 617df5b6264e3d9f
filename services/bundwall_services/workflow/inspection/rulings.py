"""An engineer's rulings: the answers in review that are about the decision, and not about the report."""

import re
from collections.abc import Mapping
from typing import TypeVar, get_args

from bundwall_services.workflow.inspection.assessment import GRAVITY, Disposition, RateMethod
from bundwall_services.workflow.inspection.understanding import one_of

Choice = TypeVar("Choice", bound=str)
_RATE_KEY = re.compile(r"points\[(.+)\]\.governing_rate")
_DISPOSITION_KEY = "disposition"
BY_RULE = "none"
RULABLE: tuple[Disposition, ...] = tuple(each for each in GRAVITY[1:] if each != "insufficient_data")


def is_ruling(key: str) -> bool:
    return key == _DISPOSITION_KEY or _RATE_KEY.fullmatch(key) is not None


def about_the_report(answers: Mapping[str, str]) -> dict[str, str]:
    return {key: answer for key, answer in answers.items() if not is_ruling(key)}


def rate_choices(answers: Mapping[str, str]) -> dict[str, RateMethod]:
    """By point id."""
    return {
        match[1]: method
        for key, answer in answers.items()
        if (match := _RATE_KEY.fullmatch(key)) and (method := _ruled(get_args(RateMethod), key, answer))
    }


def ruled_disposition(answers: Mapping[str, str]) -> Disposition | None:
    return _ruled(RULABLE, _DISPOSITION_KEY, answers.get(_DISPOSITION_KEY, BY_RULE))


def _ruled(choices: tuple[Choice, ...], key: str, answer: str) -> Choice | None:
    allowed: list[str] = [*choices, BY_RULE]
    word = one_of(key, answer, allowed)
    return next((choice for choice in choices if choice == word), None)
