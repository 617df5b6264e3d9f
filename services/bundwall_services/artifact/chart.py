"""Draws a line chart as a PNG image whose lines can be told apart in black and white."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from bundwall.signature_block import printable
from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.artifact.page_styles import ALARM, INK, MUTED, RULE, TINT

_STROKES: dict[int, dict[str, Any]] = {
    Spec.Series.MARKED: {"color": f"#{INK}", "linewidth": 1.1, "marker": "o", "markersize": 3.5, "zorder": 4},
    Spec.Series.DASHED: {"color": f"#{INK}", "linewidth": 1, "linestyle": (0, (4, 2.5))},
    Spec.Series.HEAVY: {"color": f"#{ALARM}", "linewidth": 2},
}
_TEXT: dict[str, Any] = {"fontsize": 6.5, "parse_math": False}
_DOTS_PER_INCH = 200
_LEFT, _RIGHT, _BOTTOM, _TOP = 32, 8, 14, 15  # Margins, in points.
_drawing = ThreadPoolExecutor(1)  # matplotlib is not thread-safe, and loads its fonts anew in each thread.


def draw_chart(chart: Spec.LineChart, width: float) -> bytes:
    return _drawing.submit(_draw, chart, width).result()


def _draw(chart: Spec.LineChart, width: float) -> bytes:
    height = chart.height
    figure = Figure(figsize=(width / 72, height / 72), dpi=_DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_axes(
        (_LEFT / width, _BOTTOM / height, 1 - (_LEFT + _RIGHT) / width, 1 - (_BOTTOM + _TOP) / height)
    )
    _plot(axes, chart)
    _dress(axes, chart)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = canvas.buffer_rgba()  # type: ignore[no-untyped-call]
    image = Image.frombuffer("RGBA", canvas.get_width_height(), pixels).convert("RGB")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()


def _year(point: Spec.Point) -> float:
    day = date.fromisoformat(point.date)
    return day.year + (day.timetuple().tm_yday - 1) / 366


def _plot(axes: Axes, chart: Spec.LineChart) -> None:
    for series in chart.series:
        years, values = [_year(point) for point in series.points], [point.y for point in series.points]
        axes.plot(years, values, label=printable(series.name), **_STROKES[series.stroke])
        for point in series.points:
            if point.label:
                axes.annotate(
                    printable(point.label),
                    (_year(point), point.y),
                    xytext=(3, -8 if point.label_below else 4),
                    textcoords="offset points",
                    **_TEXT,
                )
    for event in chart.events:
        axes.axvline(
            _year(event), color=f"#{MUTED}", linewidth=1, linestyle=":", label=printable(event.label)
        )


def _dress(axes: Axes, chart: Spec.LineChart) -> None:
    axes.margins(x=0.06, y=0.18)
    first, last = axes.get_xlim()
    axes.set_xlim(min(first, last - 2), last)  # Wide enough to hold two whole years to label.
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(labelsize=_TEXT["fontsize"], length=2, pad=2, color=f"#{RULE}")
    axes.set_ylabel(printable(chart.y_label), labelpad=3, **_TEXT)
    axes.grid(color=f"#{TINT}", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(f"#{RULE}")
    legend = axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.02),
        ncols=len(chart.series) + len(chart.events),
        frameon=False,
        borderaxespad=0,
        fontsize=_TEXT["fontsize"],
        handlelength=2.6,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
