"""Short ways to write a WorkbookSpec."""

from datetime import date

from bundwall.v1.rendering_pb2 import WorkbookSpec as Spec
from bundwall_services.workflow.inspection.assessment import Rule
from bundwall_services.workflow.inspection.deliverables.wording import NONE

Cell = Spec.Cell
Row = Spec.Row
Sheet = Spec.Sheet
Content = str | float | date | None
DATE_FORMAT = "d mmm yyyy"


def constant(
    content: Content, style: Cell.Style.ValueType = Cell.PLAIN, number_format: str = "", *, span: int = 1
) -> Cell:
    """None leaves the cell blank."""
    cell = Cell(style=style, number_format=number_format, extra_columns=span - 1)
    if isinstance(content, str):
        cell.text = content
    elif isinstance(content, date):
        cell.date = content.isoformat()
    elif content is not None:
        cell.number = content
    return cell


def formula(expression: str, result: Content, number_format: str = "") -> Cell:
    """A result that does not exist is a dash, never a blank or a zero."""
    cell = constant(NONE if result is None else result, Cell.CALCULATED, number_format)
    cell.formula = expression
    return cell


def headings(*names: str) -> Row:
    return Row(cells=[constant(name, Cell.HEADING) for name in names])


def is_over(larger: str, smaller: str, rule: Rule[float] | None) -> str:
    """The test of a threshold, as calculation/rates.py makes it. False without the rule or either figure."""
    if rule is None:
        return "FALSE"
    comparison = ">=" if rule.inclusive else ">"
    return f"IF(COUNT({larger},{smaller})=2,ROUND({larger}-({smaller}),9){comparison}0,FALSE)"


def rounded_down(years: str) -> str:
    return f"IF(ISNUMBER({years}),ROUNDDOWN(ROUND({years},8),2),{years})"
