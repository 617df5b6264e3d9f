"""One reading of one ruleset: its rules, their generation, and its counters."""

import ctypes
import json
import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bundwall.launcher.kernel import ATTEMPT_SETS, Firewall, Listing, ruleset_hash
from bundwall.launcher.watch_plan import Baseline, WatchPlan

BLOCKED, DRILLS, ATTEMPT, PEER = "blocked", "drills", "attempt", "peer"
UNIDENTIFIED = "unidentified"
_TABLE = "bundwall"
_PROTOCOLS = {1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6"}
_CLONE_NEWNET = 0x40000000
Element = tuple[int, str, int, int]  # The sender's uid, the destination, the protocol and the port.


class Tally(NamedTuple):
    """What a counter counts. BLOCKED is all real attempts, and each ATTEMPT is a part of it."""

    kind: str
    service: str = ""  # For a PEER, its name.
    destination: str = ""
    protocol: str = ""
    port: int = 0


@dataclass(frozen=True)
class Reading:
    namespace: str
    generation: int
    sha256: str
    counts: dict[Tally, int]

    @classmethod
    def at_load(cls, baseline: Baseline) -> "Reading":
        return cls(baseline.namespace, baseline.generation, baseline.sha256, {})

    def to_json(self) -> str:
        return json.dumps([self.namespace, self.generation, self.sha256, list(self.counts.items())])

    @classmethod
    def from_json(cls, text: str) -> "Reading":
        namespace, generation, sha256, counts = json.loads(text)
        return cls(namespace, generation, sha256, {Tally(*tally): count for tally, count in counts})

    def rises_since(self, earlier: "Reading") -> dict[Tally, int]:
        """A counter that fell has begun again from zero."""
        rises = {}
        for tally, count in self.counts.items():
            before = earlier.counts.get(tally, 0)
            if rise := count - before if count >= before else count:
                rises[tally] = rise
        return rises

    def fell_since(self, earlier: "Reading") -> bool:
        return any(self.counts.get(tally, 0) < count for tally, count in earlier.counts.items())

    def shortfall(self, earlier: "Reading") -> int:
        """How far the total is below its parts, as after an attempt and a reset between two readings.

        The parts are the earlier ones, since a listing does not read all its counters in one instant.
        """
        parts = sum(count for tally, count in earlier.counts.items() if tally.kind == ATTEMPT)
        return max(0, parts - self.counts.get(Tally(BLOCKED), 0))


class Gauge:
    def __init__(self, baseline: Baseline, plan: WatchPlan) -> None:
        self.baseline = baseline
        self._by_uid = {uid: service for service, uid in plan.uids.items()}
        self._by_resolver = {address: service for service, address in plan.resolvers.items()}
        self._generation = baseline.generation
        self._elements: dict[Element, int] = {}
        with ThreadPoolExecutor(1) as visitor:  # Only that thread changes namespace.
            self._firewall = visitor.submit(_open_firewall, baseline.namespace_file).result()

    def read(self) -> Reading:
        listing = self._firewall.listing()
        # The generation comes last, so that it covers every change that the listing shows.
        generation = self._firewall.generation()
        # A set that grows while it is listed repeats some elements and may skip others.
        # None can leave it within a generation, so each is held at its latest count.
        if generation != self._generation:
            self._generation, self._elements = generation, {}
        self._elements.update(_attempt_elements(listing))
        counts = Counter(dict(self._named_counts(listing)))
        for element, packets in self._elements.items():
            counts[self._attempt(*element)] += packets
        return Reading(self._firewall.namespace, generation, ruleset_hash(listing), dict(+counts))

    def _named_counts(self, listing: Listing) -> Iterator[tuple[Tally, int]]:
        for counter in _ours(listing, "counter"):
            if counter["name"] in (BLOCKED, DRILLS):
                yield Tally(counter["name"]), counter["packets"]
            elif (peer := counter["name"].removeprefix("peer_")) in self.baseline.peers:
                yield Tally(PEER, peer, self.baseline.peers[peer]), counter["bytes"]

    def _attempt(self, uid: int, destination: str, number: int, port: int) -> Tally:
        protocol = _PROTOCOLS.get(number, f"protocol {number}")
        by_resolver = self._by_resolver.get(destination) if port == 53 else None
        service = self._by_uid.get(uid) or by_resolver or (f"uid {uid}" if self._by_uid else UNIDENTIFIED)
        return Tally(ATTEMPT, service, destination, protocol, port if protocol in ("tcp", "udp") else 0)


def _attempt_elements(listing: Listing) -> Iterator[tuple[Element, int]]:
    for found in _ours(listing, "set"):
        for element in found.get("elem", ()) if found["name"] in ATTEMPT_SETS else ():
            match element:  # A changed ruleset may hold anything under these names.
                case {"elem": {"val": {"concat": [uid, to, protocol, port]}, "counter": {"packets": n}}}:
                    yield (uid, to, protocol, port), n


def _ours(listing: Listing, kind: str) -> list[dict[str, Any]]:
    return [item[kind] for item in listing if kind in item and item[kind]["table"] == _TABLE]


def _open_firewall(namespace_file: str) -> Firewall:
    if namespace_file:
        with Path(namespace_file).open("rb") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), namespace_file)
    return Firewall()
