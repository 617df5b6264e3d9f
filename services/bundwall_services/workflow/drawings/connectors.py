"""Which off-page connector continues which. Where that is not plain, there is no match."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from bundwall.pages import letters
from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.workflow.drawings.kept import KeptSheet

_GRID_SQUARE = re.compile(r"\([^()]*\)")  # "PID 150-1 (C-12)"
_SHEET_WORDS = ("SH", "SHT", "SHEET")
_BY_DRAWING_ALONE = "Only the drawing numbers tie them: they share no line number or label."
_BY_LINE_ALONE = "Only the line number ties them: neither names the other's drawing."


class Place(NamedTuple):
    sheet: KeptSheet
    id: str

    @property
    def node(self) -> SheetNode:
        return self.sheet.graph.nodes[self.id]

    @property
    def name(self) -> str:
        return self.sheet.graph.name(self.id)


class Match(NamedTuple):
    partner: Place | None
    remark: str = ""  # Why there is none, or why it is doubtful.


class Connectors:
    def __init__(self, sheets: Sequence[KeptSheet]) -> None:
        self._sheets = sheets
        self._best = cache(self._find_best)

    def match(self, connector: Place) -> Match:
        """Each must be the other's only choice."""
        best = self._best(connector)
        if best.partner and self._best(best.partner).partner != connector:
            return Match(None, f"{best.partner.name} on {best.partner.sheet.name} may continue another line")
        return best

    def _find_best(self, connector: Place) -> Match:
        leads_to, others = connector.node.leads_to, [s for s in self._sheets if s is not connector.sheet]
        if leads_to:
            fits = {sheet: _fit(leads_to, sheet) for sheet in others}
            best_fit = max(fits.values(), default=0)
            sheets = [sheet for sheet, fit in fits.items() if fit and fit == best_fit]
            if not sheets:
                return Match(None, f"no current sheet {leads_to} is stored")
        else:
            sheets = [sheet for sheet in others if _line(connector) in sheet.lines]
        ranked = {
            other: rank
            for sheet in sheets
            for node in sheet.sheet.nodes
            if node.kind == "off_page" and any(rank := _rank(connector, other := Place(sheet, node.id)))
        }
        top = max(ranked.values(), default=None)
        best = [other for other, rank in ranked.items() if rank == top]
        if not top:
            nowhere = f"no connector on {sheets[0].name} fits it" if leads_to else "it names no drawing"
            return Match(None, nowhere)
        if len(best) > 1:
            where = ", ".join(dict.fromkeys(other.sheet.name for other in best))
            return Match(None, f"{len(best)} connectors on {where} fit it equally well")
        line, tag, label, mutual = top
        if not (leads_to or best[0].node.leads_to or tag or label):
            return Match(best[0], _BY_LINE_ALONE)
        return Match(best[0], "" if line or tag or (label and mutual) else _BY_DRAWING_ALONE)


def inflow(connector: Place) -> int:
    """1 if the flow leaves its sheet here, -1 if it enters, and 0 if that is not known."""
    graph = connector.sheet.graph
    runs = [graph.runs[edge.id][0] for edge in graph.pipes(connector.id)]
    ways = {run.direction * (1 if run.ends[1] == connector.id else -1) for run in runs}
    return ways.pop() if len(ways) == 1 else 0


def _rank(one: Place, other: Place) -> tuple[bool, bool, bool, bool]:
    """What they share, weightiest first. All false if anything speaks against them."""
    mine, theirs = one.node, other.node
    points_back = bool(_fit(theirs.leads_to, one.sheet))
    if (
        (theirs.leads_to and not points_back and one.sheet.block.number)
        or (_line(one) and _line(other) and _line(one) != _line(other))
        or inflow(one) * inflow(other) > 0
        or not other.sheet.graph.pipes(other.id)
    ):
        return False, False, False, False
    return (
        _same(_line(one), _line(other)),
        _same(mine.tag, theirs.tag),
        _same(mine.label, theirs.label),
        points_back and bool(mine.leads_to),
    )


def _line(connector: Place) -> str:
    return letters(connector.sheet.graph.line_of(connector.id))


def _same(one: str, other: str) -> bool:
    return bool(letters(one)) and letters(one) == letters(other)


def _fit(leads_to: str, sheet: KeptSheet) -> int:
    """How many parts of the sheet's number a reference gives. "FWS PID 170-2" fits sheet 2 of "PID 170",
    and "110" fits "TBR-PID-110"."""
    said, number = _parts(_GRID_SQUARE.sub(" ", leads_to)) or _parts(leads_to), _parts(sheet.block.number)
    if not any(map(str.isdigit, number)):
        return 0
    for start in range(len(said) - len(number) + 1):
        if said[start : start + len(number)] == number:
            after = [part for part in said[start + len(number) :] if part not in _SHEET_WORDS]
            if not (after and after[0].isdigit()):
                return len(number)
            return len(number) + 1 if after[0] == str(sheet.sheet_number or 1) else 0
    return len(said) if any(map(str.isdigit, said)) and number[-len(said) :] == said else 0


def _parts(text: str) -> list[str]:
    return [part.lstrip("0") or "0" for part in re.findall(r"[^\W\d_]+|\d+", text.upper())]
