"""Turns a DEXPI file into a sheet and its picture."""

from collections import defaultdict

import numpy as np
from lxml.etree import _Element as Element

from bundwall.v1.sheets_pb2 import Sheet, TitleBlock
from bundwall_services.intake.pid.dexpi import sketch
from bundwall_services.intake.pid.dexpi.figures import Caption, Curve, Figure, extent, own_figures, point
from bundwall_services.intake.pid.dexpi.model import attributes, first_of, open_model, placed
from bundwall_services.intake.pid.dexpi.network import Network
from bundwall_services.intake.pid.dexpi.picture import Canvas
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.source import Source

# A tee has no size, and must still be seen and clicked.
SMALLEST_BOX = 8
# A valve's half-width, as a share of the drawing's longer side.
UNIT = 1 / 150
SKETCHED = (
    "The file does not place {count} of its items. They are shown in rows, with their true connections."
)


def import_sheet(source: Source) -> tuple[Sheet, Pixels] | None:
    """Gives None for a file that holds no item."""
    root = open_model(source)
    network = Network(root)
    if not network.nodes:
        return None
    sheet = Sheet(page=1, source="dexpi", title_block=_title_block(root))
    figures, bodies = _drawn(root, network)
    frame = [extent(drawing) for drawing in root.findall("Drawing")]
    drawn = _all_points([*frame, *bodies.values(), *(figure.points for figure in figures)])
    unit = UNIT * float(np.ptp(drawn, axis=0).max()) or 1.0
    unplaced = [name for name in network.nodes if name not in bodies]
    middles = {name: body[0] for name, body in bodies.items() if not np.ptp(body, axis=0).any()}
    middles = {name: middle for name, middle in middles.items() if name not in network.ends}
    for name, middle in (middles | sketch.arrange(network, unplaced, drawn.min(axis=0), unit)).items():
        added = sketch.stand_in(network.nodes[name], middle, unit)
        bodies[name] = added[0].points
        figures += added
    if unplaced:
        sheet.warnings.append(SKETCHED.format(count=len(unplaced)))
    paths = _paths(network, bodies, figures, sketched={*unplaced, *middles})
    everything = _all_points([*frame, *bodies.values(), *(figure.points for figure in figures)])
    margin = 0 if any(map(len, frame)) and not unplaced else 4 * unit
    canvas = Canvas(everything.min(axis=0) - margin, everything.max(axis=0) + margin)
    sheet.width, sheet.height = canvas.width, canvas.height
    for name, node in network.nodes.items():
        node.box[:] = canvas.box(bodies[name], SMALLEST_BOX)
    for edge, path in zip(network.edges, paths, strict=True):
        edge.path[:] = canvas.pixels(path).ravel().round(1).tolist()
    sheet.nodes.extend(network.nodes.values())
    sheet.edges.extend(network.edges)
    for figure in figures:
        if isinstance(figure, Caption):
            across, up = np.abs(figure.points[1] - figure.points[0]).tolist()
            sheet.texts.add(text=figure.text, box=canvas.box(figure.points), vertical=up > across)
    return sheet, canvas.paint(figures)


def _all_points(parts: list[Pixels]) -> Pixels:
    return np.concatenate(parts) if any(map(len, parts)) else np.zeros((1, 2))


def _drawn(root: Element, network: Network) -> tuple[list[Figure], dict[str, Pixels]]:
    """All that the file draws, and the points that each node covers, if only its position."""
    catalogue = {name: s for s in root.findall("ShapeCatalogue/*") if (name := s.get("ComponentName"))}
    figures: list[Figure] = []
    outlines: dict[str, list[Pixels]] = defaultdict(list)
    for element in placed(root):
        if len(element) and element.tag != "TrimmedCurve":
            own = own_figures(element, catalogue)
            figures += own
            if (node := network.owners.get(element)) is not None:
                outlines[node.id] += [figure.points for figure in own if isinstance(figure, Curve)]
    bodies = {name: np.array([place]) for name, place in network.ends.items()}
    bodies |= {name: np.concatenate(parts) for name, parts in outlines.items() if parts}
    for element, node in network.owners.items():
        if node.id not in bodies and len(corners := extent(element)):
            bodies[node.id] = corners.mean(axis=0) + sketch.SQUARE * np.ptp(corners, axis=0) / 2
            figures.append(Curve(bodies[node.id]))
        elif node.id not in bodies and any(place := point(element.find("Position/Location"))):
            bodies[node.id] = np.array([place])
    return figures, bodies


def _paths(
    network: Network, bodies: dict[str, Pixels], figures: list[Figure], sketched: set[str]
) -> list[Pixels]:
    """Each edge's corners. One that has none goes straight, and is drawn if either of its ends was."""
    paths = []
    for edge in network.edges:
        path = np.array(edge.path).reshape(-1, 2)
        if len(path) < 2:
            source, target = (
                (body.min(axis=0), body.max(axis=0)) for body in (bodies[edge.source], bodies[edge.target])
            )
            start = np.clip(np.mean(target, axis=0), *source)
            end = np.clip(start, *target)
            path = np.array([np.clip(end, *source), end])
            if sketched & {edge.source, edge.target}:
                figures.append(Curve(path, dashed=edge.kind == "signal"))
        paths.append(path)
    return paths


def _title_block(root: Element) -> TitleBlock:
    values: dict[str, str] = {}
    for holder in (root, *root.findall("Drawing"), *root.iter("MetaData")):
        values |= attributes(holder)
    return TitleBlock(
        number=first_of(values, "DrawingNumber", "Name"),
        title=first_of(values, "DrawingName", "Title", "DrawingSubTitle"),
        revision=first_of(values, "RevisionNumber", "Revision"),
        sheet=first_of(values, "SheetNumber"),
        date=first_of(values, "LastModificationDateRepresentation", "CreationDateRepresentation"),
    )
