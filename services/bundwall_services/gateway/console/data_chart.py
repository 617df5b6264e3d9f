"""Where a chart's bars, lines and labels go, for a template to draw as SVG."""

import math
from dataclasses import dataclass, field

from bundwall.v1.data_answer_pb2 import DataChart

LEFT, RIGHT, TOP, BOTTOM = 70, 790, 10, 220
_MOST_LABELS = 8


@dataclass
class Layout:
    ticks: list[tuple[float, str]]
    labels: list[tuple[float, str]]
    lines: list[str] = field(default_factory=list)  # A path for each series.
    # Series, x, y, width, height and tip.
    bars: list[tuple[int, float, float, float, float, str]] = field(default_factory=list)


def laid_out(chart: DataChart) -> Layout | None:
    numbers = [value.number for each in chart.series for value in each.values if value.HasField("number")]
    if len(chart.categories) < 2 or not numbers:
        return None
    numbers += [0] * (chart.kind != "line")  # Bars stand on zero.
    rough = (max(numbers) - min(numbers) or 1) / 4
    step = next(each for n in (1, 2, 5, 10) if (each := n * 10 ** math.floor(math.log10(rough))) >= rough)
    low = math.floor(min(numbers) / step)
    high = max(math.ceil(max(numbers) / step), low + 1)
    slot, every = (RIGHT - LEFT) / len(chart.categories), math.ceil(len(chart.categories) / _MOST_LABELS)

    def y(number: float) -> float:
        return float(round(BOTTOM - (BOTTOM - TOP) * (number / step - low) / (high - low), 1))

    layout = Layout(
        ticks=[(y(n * step), f"{n * step:.7g}") for n in range(low, high + 1)],
        labels=[(LEFT + slot * (n + 0.5), name[:16]) for n, name in enumerate(chart.categories)][::every],
    )
    width = min(slot * 0.8 / len(chart.series), 70)
    for order, series in enumerate(chart.series):
        known = {n: value.number for n, value in enumerate(series.values) if value.HasField("number")}
        if chart.kind == "line":
            layout.lines.append(
                "".join(
                    f"{'L' if n - 1 in known else 'M'}{LEFT + slot * (n + 0.5):.1f} {y(v)}h0"
                    for n, v in known.items()
                )
            )
            continue
        for n, number in known.items():
            x = LEFT + slot * (n + 0.5) + width * (order - len(chart.series) / 2)
            tip = f"{chart.categories[n]}, {series.name}: {number:.6g}"
            layout.bars.append((order, x, min(y(number), y(0)), width * 0.94, abs(y(number) - y(0)), tip))
    return layout
