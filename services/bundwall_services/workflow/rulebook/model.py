"""The rulebook: what a plant's procedures lay down, each rule with the clause and the words that state it."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from bundwall.errors import InvalidInput
from bundwall.formats import refuse_newer
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.assessment import Disposition, Flag, RateMethod
from bundwall_services.workflow.inspection.report import EquipmentType

FORMAT = 1
T = TypeVar("T")
Words = Annotated[str, Field(min_length=1)]
Calculation = Literal["long_term_rate", "short_term_rate", "remaining_life", "governing_point"]
Occasion = Disposition | Flag | Literal["damage"]

ANY_CLASS = "all"
_CLASS_SERIES = ("1 2 3 4 5 6 7 8 9", "I II III IV V", "A B C D E F")


def class_number(label: str) -> int | None:
    """Classes 2, II and B are all the second."""
    series = (labels.split() for labels in _CLASS_SERIES)
    return next((labels.index(label.upper()) + 1 for labels in series if label.upper() in labels), None)


def for_class(rules: Mapping[str, T], number: int | None) -> T | None:
    own = (rule for label, rule in rules.items() if number and class_number(label) == number)
    return next(own, rules.get(ANY_CLASS))


class _Versioned(BaseModel):
    format: int = 1


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class Citation(_Table):
    document: Words
    revision: str
    clause: str  # Empty for the title block.
    quote: Words  # A table's row is quoted under its heading, on a second line.
    _found_in: Evidence = PrivateAttr(default_factory=Evidence)

    def found_in(self, file: str, sha256: str, page: int) -> None:
        self._found_in = Evidence(document=file, sha256=sha256, page=page)

    @property
    def source(self) -> Evidence:
        source = Evidence(number=self.document, revision=self.revision, clause=self.clause, quote=self.quote)
        source.MergeFrom(self._found_in)
        return source


class Limit(Citation):
    """In the unit that ends its name: _y for years, _mm for millimetres, _fraction for a part of one."""

    value: float = Field(gt=0, le=1000, strict=True)
    inclusive: bool = False


class Method(Citation):
    value: RateMethod


class Post(Citation):
    value: Words


class Duty(Citation):
    """The quote is what must be done. `owner` and `deadline` are words of it."""

    when: Occasion
    owner: str = ""
    deadline: str = ""


class Rules(_Table):
    """The rules for one type of equipment. completeness.py says which of them cannot be left out."""

    governing_rate: Method | None = None
    calculation: dict[Calculation, Citation] = {}
    growth_tolerance_mm: Limit | None = None
    life_fraction: Limit | None = None
    cap_y: dict[str, Limit] = {}  # By class as the procedure prints it, or ANY_CLASS.
    injection_cap_y: Limit | None = None
    short_life_below_y: Limit | None = None
    short_life_cap_y: Limit | None = None
    external_visual_y: dict[str, Limit] = {}
    repair_below_y: Limit | None = None
    monitor_below_y: Limit | None = None
    monitor_on: dict[Literal["thickness_growth", "missing_reading"], Citation] = {}
    unmeasured_fraction: Limit | None = None
    disposition: dict[Literal["remove_from_service", "insufficient_data", "continue"], Citation] = {}
    approver: dict[Disposition, Post] = {}
    finding: dict[Flag, Citation] = {}
    procedure_owner: Post | None = None  # Answers for an action whose clause names nobody.
    action: list[Duty] = []
    not_applied: list[Citation] = []

    def entries(self) -> Iterator[tuple[str, Citation]]:
        """Each rule under the name that it has in the file. Actions may share a name."""
        for name, held in self:
            if isinstance(held, dict):
                yield from ((f"{name}.{key}", rule) for key, rule in held.items())
            elif isinstance(held, list):
                yield from ((f"{name}.{r.when}" if isinstance(r, Duty) else name, r) for r in held)
            elif held:
                yield name, held


class Rulebook(_Table):
    sample: bool = False
    piping: Rules | None = None
    vessel: Rules | None = None

    def sections(self) -> dict[EquipmentType, Rules]:
        both: dict[EquipmentType, Rules | None] = {"piping": self.piping, "vessel": self.vessel}
        return {equipment: rules for equipment, rules in both.items() if rules}

    def entries(self) -> Iterator[tuple[str, Citation]]:
        for equipment, rules in self.sections().items():
            yield from ((f"{equipment}.{name}", rule) for name, rule in rules.entries())


def parse_rulebook(content: bytes) -> Rulebook:
    remedy = "Correct the file, or start from `bundwall rules draft --out FILE`."
    try:
        stated = tomllib.loads(content.decode("utf-8-sig"))
        refuse_newer("The rulebook", _Versioned.model_validate(stated).format, FORMAT)
        return Rulebook.model_validate({key: value for key, value in stated.items() if key != "format"})
    except RecursionError:
        raise InvalidInput("BAD_RULEBOOK", "The rulebook's brackets are nested too deep.", remedy) from None
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:20])
        raise InvalidInput("BAD_RULEBOOK", f"The rulebook has errors. {'; '.join(faults)}.", remedy) from None
    except ValueError as error:
        raise InvalidInput("BAD_RULEBOOK", f"The rulebook is not TOML in UTF-8: {error}.", remedy) from None


def write_rulebook(rulebook: Rulebook, forms: str = "") -> str:
    """`forms` go below the file's own keys, which TOML would otherwise count to a filled-in form's table."""
    tables = rulebook.model_dump(exclude_defaults=True, exclude={"sample"})
    head = tomli_w.dumps({"format": FORMAT} | ({"sample": True} if rulebook.sample else {}))
    return f"{head}\n{forms}{tomli_w.dumps(tables, multiline_strings=True)}"
