"""What lies just outside an isolation: vents, drains, instruments' root valves and bypasses."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bundwall_services.workflow.drawings.answers import listed
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.plant import Plant


def may_block(place: Place) -> bool:
    return place.node.kind == "valve" and place.sheet.graph.shape(place.id) in ("block", "")


def _is_gauge(place: Place) -> bool:
    return place.node.kind == "instrument" and place.id not in place.sheet.graph.named_valves


class Beyond:
    """The piping behind each closed valve, as far as the next block valves and equipment."""

    def __init__(self, plant: Plant, closed: Sequence[Place], bounded: Collection[Place]) -> None:
        """`bounded` is all that is inside or on the boundary."""

        def goes_on(place: Place) -> bool:
            return not (may_block(place) or place.sheet.graph.is_equipment(place.id))

        self._bounded = bounded
        self._behind: dict[Place, list[Place]] = {}
        self._outflow: dict[Place, int] = {}
        regions: dict[Place, list[Place]] = {}  # Valves on one header share theirs.
        for valve in closed:
            self._behind[valve] = []
            for step in plant.steps(valve):
                if step.end not in bounded or may_block(step.end):
                    if (region := regions.get(step.end)) is None:
                        region = list(plant.explore([step.end], goes_on).graph)
                        regions |= dict.fromkeys(filter(goes_on, region), region)
                    self._outflow[valve] = step.flow
                    self._behind[valve] += [each for each in region if each != valve]

    def purpose(self, valve: Place) -> str:
        """Empty for a valve that has more plant behind it."""
        behind = self._behind[valve]
        if any(p.node.kind in ("valve", "off_page") or p.sheet.graph.is_equipment(p.id) for p in behind):
            return ""
        tied = (Place(p.sheet, node) for p in behind or [valve] for node in p.sheet.graph.led_to(p.id))
        gauges = {each.name for each in (*behind, *tied) if _is_gauge(each)}
        if any(each.sheet.graph.is_open(each.id) for each in behind) or not (behind or gauges):
            return "a vent or drain, unless its line goes on unread"
        if gauges:
            return f"the root valve of {listed(sorted(gauges))}"
        return "a blanked vent or drain" * any(each.sheet.graph.is_blank(each.id) for each in behind)

    def bypasses(self) -> dict[Place, str]:
        """Block valves that join the piping behind an inlet's valve to that behind an outlet's."""
        reached: dict[Place, dict[frozenset[Place], Place]] = defaultdict(dict)
        for valve, behind in self._behind.items():
            side = frozenset([valve, *behind])
            for place in behind:
                if may_block(place) and place not in self._bounded:
                    reached[place].setdefault(side, valve)
        notes = {}
        for place, sides in reached.items():
            flows = {self._outflow[valve] for valve in sides.values()}
            if len(sides) > 1 and flows not in ({1}, {-1}):
                verb = "carries" if {1, -1} <= flows else "may carry"
                notes[place] = f"it {verb} flow round {listed([valve.name for valve in sides.values()])}"
        return notes
