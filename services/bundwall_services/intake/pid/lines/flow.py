"""Gives links their direction: from arrows, from connectors' points, and then from what must follow."""

from collections.abc import Set

from bundwall_services.intake.pid.lettering.text import middle
from bundwall_services.intake.pid.lines.arrows import connector_way
from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.links import Link, Node, links_at
from bundwall_services.intake.pid.lines.strokes import dot, heading


def direct(links: list[Link], drawing: Drawing) -> None:
    for link in links:
        if len(link.arrows) == 1 and link.kind != "leader":
            _point(link, link.source if True in link.arrows else link.target)
    pipes = [link for link in links if link.kind == "process"]
    for node, met in links_at(pipes).items():
        if isinstance(node, int) and drawing.symbols[node].kind == "off_page":
            _leave_or_enter(node, [link for link in met if not link.arrows and not link.directed], drawing)
    open_ends = {node for node, met in links_at(links).items() if len(met) == 1 and not isinstance(node, int)}
    _spread(_without_dead_legs(pipes, open_ends, drawing), drawing)


def _point(link: Link, source: Node) -> None:
    if source != link.source:
        link.source, link.target, link.path = link.target, link.source, link.path[::-1]
    link.directed = True


def _leave_or_enter(connector: int, links: list[Link], drawing: Drawing) -> None:
    if way := connector_way(drawing, connector):
        for link in links:
            side = dot(way, heading(middle(drawing.symbols[connector].box), link.end_at(connector)))
            if abs(side) > 0.8:
                _point(link, connector if side > 0 else link.other(connector))


def _without_dead_legs(pipes: list[Link], open_ends: Set[Node], drawing: Drawing) -> dict[Node, list[Link]]:
    """Nothing flows towards a gauge, a blind flange or a closed drain. An open end may lead anywhere."""
    around = links_at(pipes)
    waiting = list(around)
    while waiting:
        node = waiting.pop()
        if len(around[node]) == 1 and node not in open_ends and _conserves(node, drawing):
            link = around[node][0]
            if not link.directed:
                around[node].clear()
                around[link.other(node)].remove(link)
                waiting.append(link.other(node))
    return around


def _conserves(node: Node, drawing: Drawing) -> bool:
    """Whether what flows in must flow out by the lines that are drawn."""
    return not isinstance(node, int) or drawing.symbols[node].kind not in ("vessel", "off_page")


def _spread(around: dict[Node, list[Link]], drawing: Drawing) -> None:
    """If all of a node's lines but one flow in, that one flows out, and the other way about.

    Where that leads to a contradiction, the arrows disagree, and what was inferred from them is withdrawn.
    """
    passing = {node: met for node, met in around.items() if len(met) > 1 and _conserves(node, drawing)}
    grounds: dict[Link, list[Link]] = {}
    waiting = list(passing)
    while waiting:
        node = waiting.pop()
        met = passing.get(node, [])
        unknown = [link for link in met if not link.directed]
        inward = {link.target == node for link in met if link.directed}
        if len(unknown) == len(inward) == 1 and not unknown[0].arrows and not unknown[0].doubt:
            link = unknown[0]
            grounds[link] = [known for known in met if known.directed]
            _point(link, node if True in inward else link.other(node))
            waiting.append(link.other(node))
    wrong = [
        link
        for node, met in passing.items()
        if all(link.directed for link in met) and len({link.target == node for link in met}) == 1
        for link in met
    ]
    while wrong:
        if (link := wrong.pop()) in grounds:
            link.directed = False
            wrong += grounds.pop(link)
