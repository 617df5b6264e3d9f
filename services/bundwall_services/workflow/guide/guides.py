"""Starting a guide, and taking in what its user says. Once it has steps, it needs only its own store."""

import secrets

from prometheus_client import Counter

from bundwall.errors import InvalidInput, NotFound, NotReady, OverLimit
from bundwall.records import sha256, timestamp
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1.guides_pb2 import Guide
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.guide import finder
from bundwall_services.workflow.guide.likeness import Embedder
from bundwall_services.workflow.guide.progress import log, look_ahead, move
from bundwall_services.workflow.guide.records import GuideRecords, Stored
from bundwall_services.workflow.guide.shelf import Candidate, Shelf
from bundwall_services.workflow.guide.ticks import proposed_ticks

START = "guide.start"
LOOKED_UP = Counter("bundwall_guide_situations", "Situations looked up, by what came of them.", ["outcome"])
LONGEST_TEXT = 2000
_SEARCHED = 600  # Characters of a situation.


def checked(text: str, what: str, needed: bool = True) -> str:
    if len(text) > LONGEST_TEXT:
        raise OverLimit("TEXT_TOO_LONG", f"The {what} may have {LONGEST_TEXT} characters.", "Shorten it.")
    if needed and not any(map(str.isalnum, text)):
        raise InvalidInput("NO_WORDS", f"The {what} is empty.", "Say it in a few words.")
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


class Guides:
    def __init__(self, node: Node, store: Store) -> None:
        self.records = GuideRecords(store, node.access)
        self.shelf = Shelf(node.channel("retrieval"))
        self._access = node.access
        self._embedder = Embedder(InferenceStub(node.channel("inference")))

    def start(self, situation: str, collection: str = "", request_id: str = "", heard_by: str = "") -> Stored:
        situation, user = checked(situation, "situation"), current_call().user
        self._access.require(START)
        guide_id = sha256(f"{user}/{request_id}".encode())[:12] if request_id else secrets.token_hex(6)
        if self.records.has(guide_id):
            earlier = self.records.find(guide_id)
            if earlier.guide.entries[0].text != situation:
                raise InvalidInput(
                    "REQUEST_ID_REUSED", "This request_id was first sent with another situation."
                )
            return earlier
        if collection and not self._access.allows("read", Resource(name="guides/", collection=collection)):
            raise NotFound(
                "NO_SUCH_COLLECTION",
                f"There is no collection {collection}.",
                "See `bundwall users collections`.",
            )
        stored = Stored(Guide(id=guide_id, owner=user, collection=collection, started_at=timestamp()))
        log(stored.guide, "situation", text=situation, heard_by=heard_by)
        _settle(stored, situation, *self._look_up(situation, may_ask=True))
        self.records.add(stored)
        return stored

    def tell(self, found: Stored, text: str, heard_by: str = "") -> Stored:
        text = checked(text, "message")
        if found.guide.steps:
            with self.records.changing(found) as stored:
                log(stored.guide, "fact", text=text, heard_by=heard_by)
                stored.guide.proposed[:] = proposed_ticks(text, stored.guide.steps)
            return stored
        self._access.require(START)
        situation = f"{found.guide.situation}; {text}"[-LONGEST_TEXT:]
        outcome = self._look_up(situation, may_ask=False)  # Its questions have been asked, or not needed.
        with self.records.changing(found) as stored:
            _require_no_procedure(stored.guide)
            log(stored.guide, "situation", text=text, heard_by=heard_by)
            _settle(stored, situation, *outcome)
        return stored

    def choose(self, found: Stored, choice: int) -> Stored:
        with self.records.changing(found) as stored:
            guide = stored.guide
            _require_no_procedure(guide)
            if not guide.choices or not 0 <= choice <= len(guide.choices):
                raise InvalidInput("NO_SUCH_CHOICE", f"The guide offers {len(guide.choices)} procedures.")
            chosen = self.records.snapshot(guide, choice) if choice else None
            _settle(
                stored, guide.situation, chosen or Guide(state="no_procedure", contacts=guide.contacts), []
            )
        return stored

    def shown(self, stored: Stored) -> Guide:
        guide = stored.guide
        if guide.steps:
            guide.cautions[:] = [*self.shelf.standing(guide.procedure), *guide.cautions]
            look_ahead(guide)
        return guide

    def _look_up(self, situation: str, may_ask: bool) -> tuple[Guide, list[Guide]]:
        """What the guide is to show, and the snapshot of each choice."""
        finding, words = finder.Finding(too_vague=True), situation[-_SEARCHED:]
        if finder.own_words(words):
            found = self.shelf.search(words)
            candidates = self.shelf.candidates(found)
            finding = finder.find(words, found.expansions, candidates, self._embedder.likeness)
        snapshots = [self._snapshot(each) for each in finding.choices]
        if finding.sure:
            outcome = self._snapshot(finding.sure)
        elif snapshots:
            outcome = Guide(state="choosing", choices=[each.procedure for each in snapshots])
        elif finding.too_vague and may_ask:
            outcome = Guide(state="asking", questions=finder.QUESTIONS)
        else:
            outcome = Guide(state="no_procedure")
        if not outcome.steps:
            outcome.contacts.extend(self.shelf.contacts())
        LOOKED_UP.labels(outcome.state).inc()
        return outcome, snapshots

    def _snapshot(self, candidate: Candidate) -> Guide:
        routine = candidate.routine
        snapshot = Guide(
            state="open",
            procedure=candidate.procedure,
            steps=routine.steps,
            rule_out=routine.rule_out,
            contacts=routine.contacts,
            cautions=candidate.cautions,
        )
        self.shelf.mark_quarantined(snapshot)
        return snapshot


def _require_no_procedure(guide: Guide) -> None:
    if guide.steps:
        raise NotReady("PROCEDURE_BEGUN", "This guide has its procedure.", "For another, start a new guide.")


def _settle(stored: Stored, situation: str, outcome: Guide, snapshots: list[Guide]) -> None:
    guide = stored.guide
    del guide.questions[:], guide.choices[:], guide.contacts[:]
    guide.MergeFrom(outcome)
    guide.situation, stored.snapshots = situation, snapshots
    if guide.steps:
        log(guide, "procedure", text=guide.procedure.title, sha256=guide.procedure.citation.sha256)
        move(guide, 1)
    elif guide.state == "no_procedure":
        log(guide, "procedure", text="None fits")
