"""A CategoryChart as the markup and the embedded workbook that both Word and PowerPoint take."""

import math
from typing import Any

from pptx.chart.chart import Chart
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION
from pptx.enum.dml import MSO_LINE, MSO_THEME_COLOR
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from bundwall.errors import InvalidInput
from bundwall.signature_block import printable
from bundwall.v1.rendering_pb2 import CategoryChart, WorkbookSpec
from bundwall_services.artifact.workbook import MOST_MARKED_POINTS, render_workbook

_ACCENTS = [getattr(MSO_THEME_COLOR, f"ACCENT_{number}") for number in range(1, 7)]
_DASHES = (MSO_LINE.SOLID, MSO_LINE.DASH, MSO_LINE.DASH_DOT)  # For black and white.
_SHARE_PLOT = f"""<c:plotArea {nsdecls("c")}>
<c:lineChart><c:grouping val="standard"/><c:varyColors val="0"/><c:marker val="1"/>
<c:axId val="71"/><c:axId val="72"/></c:lineChart>
<c:catAx><c:axId val="71"/><c:scaling/><c:delete val="1"/><c:axPos val="b"/><c:crossAx val="72"/></c:catAx>
<c:valAx><c:axId val="72"/><c:scaling><c:max val="1"/><c:min val="0"/></c:scaling><c:delete val="0"/>
<c:axPos val="r"/><c:numFmt formatCode="0%" sourceLinked="0"/><c:majorTickMark val="out"/>
<c:minorTickMark val="none"/><c:tickLblPos val="nextTo"/><c:crossAx val="71"/><c:crosses val="max"/>
<c:crossBetween val="between"/></c:valAx></c:plotArea>"""


class ChartData(CategoryChartData):
    """python-pptx's own embedded workbook would turn a label such as "=A1" into a formula."""

    def __init__(self, chart: CategoryChart) -> None:
        sizes = {len(series.values) for series in chart.series}
        if not chart.categories or sizes != {len(chart.categories)}:
            raise InvalidInput("BAD_SPEC", "A chart needs categories, and series with a value for each.")
        super().__init__()  # type: ignore[no-untyped-call]
        self.categories = [printable(name) for name in chart.categories]
        for series in chart.series:
            values = [value if math.isfinite(value) else None for value in series.values]
            self.add_series(printable(series.name), values)  # type: ignore[no-untyped-call]
        self.type = XL_CHART_TYPE.LINE_MARKERS if chart.kind == chart.LINE else XL_CHART_TYPE.COLUMN_CLUSTERED
        self._chart = chart

    @property
    def xlsx_blob(self) -> bytes:
        cell, series = WorkbookSpec.Cell, self._chart.series
        sheet = WorkbookSpec.Sheet(name="Sheet1", widths=[24] * (1 + len(series)))
        sheet.rows.add(cells=[cell(), *(cell(text=each.name) for each in series)])
        for name, *values in zip(self._chart.categories, *(each.values for each in series), strict=True):
            numbers = (cell(number=value) if math.isfinite(value) else cell() for value in values)
            sheet.rows.add(cells=[cell(text=name), *numbers])
        return render_workbook(WorkbookSpec(date="2000-01-01", sheets=[sheet]))


def free_standing(chart: CategoryChart, points: float) -> tuple[Any, bytes]:
    """The chart's root element and its workbook, for a package that is not a presentation."""
    data = ChartData(chart)
    space = parse_xml(data.xml_bytes(data.type))  # type: ignore[no-untyped-call]
    drawn = Chart(space, None)  # type: ignore[no-untyped-call]
    dress(drawn, chart, points)
    _set_text(drawn.chart_title.text_frame, chart.title, points + 1)
    return space, data.xlsx_blob


def dress(drawn: Any, chart: CategoryChart, points: float) -> None:
    """In the theme's colours, so that a site's template decides them."""
    drawn.font.size = Pt(points)
    drawn.has_title, drawn.has_legend = False, len(chart.series) > 1
    if drawn.has_legend:
        drawn.legend.position, drawn.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    if chart.y_label:
        _set_text(drawn.value_axis.axis_title.text_frame, chart.y_label, points)
    drawn.value_axis.major_gridlines.format.line.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    drawn.value_axis.major_gridlines.format.line.color.brightness = -0.15
    drawn.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    if chart.kind != chart.LINE:
        drawn.plots[0].gap_width = 60
        if not any(value < 0 for series in chart.series for value in series.values):
            drawn.value_axis.minimum_scale = 0  # Bars that start higher exaggerate their differences.
    if chart.kind == chart.PARETO:
        _last_series_to_second_axis(drawn._chartSpace)
    for number, series in enumerate(series for plot in drawn.plots for series in plot.series):
        _colour(series, number, marked=len(chart.categories) <= MOST_MARKED_POINTS)


def _set_text(frame: Any, text: str, points: float) -> None:
    run = frame.paragraphs[0].add_run()
    run.text, run.font.size = printable(text), Pt(points)


def _last_series_to_second_axis(space: Any) -> None:
    (bars,), (axis,) = space.xpath("//c:barChart"), space.xpath("//c:valAx")
    line, categories, shares = parse_xml(_SHARE_PLOT)
    series = bars.xpath("c:ser")[-1]
    for bars_only in series.xpath("c:invertIfNegative"):
        series.remove(bars_only)
    line.insert(2, series)
    bars.addnext(line)
    axis.addnext(shares)
    axis.addnext(categories)


def _colour(series: Any, number: int, *, marked: bool) -> None:
    colour, filled = _ACCENTS[number % len(_ACCENTS)], series
    if hasattr(series, "marker"):
        line, filled = series.format.line, series.marker
        line.color.theme_color, line.width, series.smooth = colour, Pt(1.75), False
        line.dash_style = _DASHES[number % len(_DASHES)]
        series.marker.style = XL_MARKER_STYLE.CIRCLE if marked else XL_MARKER_STYLE.NONE
        series.marker.size = 5
    filled.format.fill.solid()
    filled.format.fill.fore_color.theme_color = colour
