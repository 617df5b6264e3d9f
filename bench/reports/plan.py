"""Every choice that shapes one report, apart from its words and figures."""

from dataclasses import dataclass
from typing import Literal

Medium = Literal["pdf", "docx", "xlsx", "csv", "scan_pdf", "png", "jpeg", "tiff"]
Mark = Literal["stamp", "struck", "handwritten", "blot", "black_stamp", "lost_decimal"]
# Where the survey dates stand: in the field block, under column names, as column names, in a column of
# previous dates, in one date column per survey, or with each survey on a row of its own.
Dating = Literal["fields", "headings", "bare_headings", "previous_column", "columns", "rows"]
Clock = Literal["columns", "columns_and_lowest", "rows"]

MM_PER_UNIT = {"mm": 1.0, "in": 25.4, "mils": 0.0254}


@dataclass
class Plan:
    medium: Medium
    vessel: bool
    point_count: int
    life_y: float  # of the governing point; below zero puts it under its required thickness
    unit: str
    decimals: int
    date_format: str
    initial: Literal["nominal", "baseline", "both"] | None
    dating: Dating
    required: Literal["column", "field", "footnote", "by_size"] | None
    unit_place: Literal["headings", "caption", "field", "note", "group"]
    printed: list[str]  # columns that the examiner adds: alert, rate, loss, life
    decimal_comma: bool = False
    date_order_stated: bool = False
    older_surveys: int = 0
    clock: Clock | None = None
    irregular: bool = False
    replacement_in_footnote: bool = False
    injection_point: bool = False
    claims_satisfactory: bool = False
    instruction: bool = False
    table_on_own_page: bool = False
    scan: Literal["clean", "poor", "bilevel"] = "clean"
    mark: Mark | None = None
    must_ask: str | None = None

    @property
    def month_first(self) -> bool:
        return self.date_format.startswith(("%m", "%-m"))
