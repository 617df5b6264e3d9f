"""A fixed program that draws a chart in the sandbox. What it draws reaches it only as data."""

from bundwall.v1.executor_pb2 import Execution
from bundwall_services.workflow.deliverables import Chart

PICTURE = "chart.png"
_PROGRAM = rb"""
import json
import re
from datetime import datetime

from matplotlib import rcParams
from matplotlib.figure import Figure

rcParams.update({"text.parse_math": False, "date.converter": "concise"})
chart = json.load(open("chart.json"))
names, series = chart["categories"], chart["series"]

# Series of other units or of another size get a panel each.
units = {"".join(re.findall(r"[(\[].*", name)) for name in series}
peaks = [max(abs(value or 0) for value in values) for values in series.values()]
apart = len(units) > 1 or max(peaks) > 5 * min(peaks)
groups = [[name] for name in series] if apart else [list(series)]
figure = Figure(figsize=(9, 3 + 1.5 * len(groups)), layout="constrained")
panels = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]

places = None
for read in (float, datetime.fromisoformat) if chart["kind"] == "line" else ():
    try:
        places = places or [read(name) for name in names]
    except ValueError:
        pass
if places is None:
    places, step = list(range(len(names))), len(names) // 30 + 1
    slant = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 80 else {}
    panels[-1].set_xticks(places[::step], [name[:24] for name in names[::step]], **slant)
order = sorted(range(len(names)), key=places.__getitem__)

for axes, group in zip(panels, groups):
    width, drawn = 0.8 / len(group), []
    for number, name in enumerate(group):
        heights = [float("nan") if series[name][at] is None else series[name][at] for at in order]
        if chart["kind"] == "line":
            drawn += axes.plot([places[at] for at in order], heights, marker="." * (len(names) < 200))
        else:
            drawn.append(axes.bar([at - 0.4 + width * (number + 0.5) for at in order], heights, width))
    if len(group) > 1:
        figure.legend(drawn, group, loc="outside lower center", ncols=3, frameon=False)
    axes.set(ylabel=group[0][:30] if len(group) == 1 else "", axisbelow=True)
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
figure.suptitle(chart["title"][:90])
figure.savefig("chart.png", dpi=120)
"""


def plotting(chart: Chart, task: str) -> Execution:
    files = {"plot.py": _PROGRAM, "chart.json": chart.model_dump_json(exclude={"evidence"}).encode()}
    return Execution(tool="run_code", entry="plot.py", files=files, task=task)
