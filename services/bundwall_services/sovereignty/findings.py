"""What the history says about the time from some moment until now."""

import sqlite3
from typing import Any

from bundwall.launcher.watch_plan import WatchPlan
from bundwall.receipts import AIR_GAPPED, UNVERIFIED, VIOLATED, Attempt, Findings, Incident, Peer, Ruleset
from bundwall.runtime.store import Store
from bundwall_services.sovereignty.readings import ATTEMPT, BLOCKED, DRILLS, PEER

MOST_ATTEMPTS = 100
_INCIDENTS = (
    "SELECT state, cause, began, ended, acknowledged, acknowledged_by, why FROM incidents"
    " WHERE acknowledged IS NULL OR acknowledged >= ? ORDER BY id"
)
_TOTAL = "SELECT sum(amount) FROM sightings WHERE last >= ? AND kind = ? AND service = ? AND destination = ?"
_ATTEMPTS = (
    "SELECT ruleset, service, destination, protocol, port, sum(amount) AS packets,"
    " min(first) AS first, max(last) AS last FROM sightings WHERE last >= ? AND kind = ?"
    " GROUP BY ruleset, service, destination, protocol, port ORDER BY packets DESC, min(id) LIMIT ?"
)


def open_incidents(store: Store) -> list[Incident]:
    return _records(store, _INCIDENTS, None)


def state_of(incidents: list[Incident], unconfined: bool) -> str:
    if any(incident["state"] == VIOLATED for incident in incidents):
        return VIOLATED
    return UNVERIFIED if incidents or unconfined else AIR_GAPPED


def current_findings(store: Store) -> Findings:
    """The state now, with the counts of all time."""
    last = store.rows("SELECT * FROM runs ORDER BY id DESC LIMIT 1")
    return _findings(store, "", last, open_incidents(store))


def findings_since(store: Store, since: str) -> Findings:
    """An incident counts from when it began until it was acknowledged."""
    first = store.value("SELECT coalesce(max(id), 0) FROM runs WHERE began <= ?", since)
    runs = store.rows("SELECT * FROM runs WHERE id >= ? ORDER BY id", first)
    return _findings(store, since, runs, _records(store, _INCIDENTS, since))


def _findings(store: Store, since: str, runs: list[sqlite3.Row], incidents: list[Incident]) -> Findings:
    def total(kind: str, name: str = "", address: str = "") -> int:
        return store.value(_TOTAL, since, kind, name, address) or 0

    plans = [WatchPlan.from_json(run["plan"]) for run in runs]
    attempts: list[Attempt] = _records(store, _ATTEMPTS, since, ATTEMPT, MOST_ATTEMPTS)
    listed = sum(attempt["packets"] for attempt in attempts)
    real, drills = max(total(BLOCKED), listed), total(DRILLS)
    unconfined = any(plan.unconfined for plan in plans)
    baselines = [baseline for plan in plans for baseline in plan.rulesets]
    hashes = dict.fromkeys((baseline.name, baseline.sha256) for baseline in baselines)
    peers = dict.fromkeys(peer for baseline in baselines for peer in baseline.peers.items())
    return Findings(
        state=state_of(incidents, unconfined),
        unconfined=unconfined,
        unencrypted=any(run["unencrypted"] for run in runs),
        rulesets=[Ruleset(name=name, sha256=digest) for name, digest in hashes],
        blocked_packets=real + drills,
        drill_packets=drills,
        attempts=attempts,
        unlisted_packets=real - listed,
        incidents=incidents,
        peers=[
            Peer(name=name, address=address, bytes_sent=total(PEER, name, address)) for name, address in peers
        ],
        not_watched=list(dict.fromkeys(part for plan in plans for part in plan.not_watched)),
    )


def _records(store: Store, query: str, *parameters: object) -> list[Any]:
    return [dict(row) for row in store.rows(query, *parameters)]
