"""Loads the renderers' libraries and fonts, so that the first note is as quick as the rest."""

import gc
import time

from bundwall.v1.rendering_pb2 import DocumentSpec, WorkbookSpec

_OTHERS_START_SECONDS = 1.5  # Until then, the other services need the cores to become ready.


def warm_up() -> None:
    time.sleep(_OTHERS_START_SECONDS)
    from bundwall_services.artifact.document import render_document
    from bundwall_services.artifact.workbook import render_workbook

    spec, day = DocumentSpec, "2000-01-01"
    chart = spec.LineChart(height=72, series=[spec.Series(name="warm", points=[spec.Point(date=day)])])
    render_document(spec(date=day, blocks=[spec.Block(chart=chart)]))
    render_workbook(WorkbookSpec(date=day))
    gc.collect()
    gc.freeze()  # Later collections then skip the libraries, and take a few milliseconds.
