"""The confirmed rulebook: how one gets there, and how much of it still holds."""

import json
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

import grpc
from prometheus_client import Counter

from bundwall.errors import InvalidInput, NotFound, OverLimit
from bundwall.records import salted, sha256, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.access import SHARED_COLLECTION, Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.documents_pb2 import GetProceduresRequest, Procedure
from bundwall.v1.documents_pb2_grpc import ProceduresStub
from bundwall.v1.rules_pb2 import RulebookView
from bundwall_services.workflow.inspection.report import EquipmentType, ReviewItem
from bundwall_services.workflow.rulebook.carry_over import carry_over
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.completeness import contradictions, forms_for_missing, missing_rules
from bundwall_services.workflow.rulebook.drafting import propose
from bundwall_services.workflow.rulebook.model import Rulebook, parse_rulebook, write_rulebook
from bundwall_services.workflow.rulebook.views import changes, view_of

TABLES = """
    CREATE TABLE rulebooks (
        position INTEGER PRIMARY KEY AUTOINCREMENT, toml BLOB NOT NULL, files TEXT NOT NULL,
        salt TEXT NOT NULL, confirmed_by TEXT NOT NULL, confirmed_at TEXT NOT NULL
    );
    CREATE TABLE rulebook_drafts (account TEXT PRIMARY KEY, toml BLOB NOT NULL)
"""
STALE = Counter("bundwall_stale_rule_checks", "Checks that found a confirmed rule no longer in force.")
LARGEST_BYTES = 1_000_000
_REMEDY = "An engineer runs `bundwall rules draft`, checks the draft, and runs `bundwall rules confirm`."
_ADVISORY = ("action", "not_applied")  # The limits hold without these.


@dataclass(frozen=True)
class RulesInForce:
    rulebook: Rulebook | None = None  # What may be used now. Stale rules are not in it.
    toml: bytes = b""  # The confirmed file, exactly.
    review: list[ReviewItem] = field(default_factory=list)


@dataclass(frozen=True)
class _Confirmed:
    rulebook: Rulebook
    toml: bytes
    files: dict[str, str]  # By document number, the hash of the file that it was confirmed against.
    by: str
    at: str


class Rulebooks:
    def __init__(self, store: Store, access: Access, retrieval_channel: grpc.Channel) -> None:
        self._store = store
        self._access = access
        self._procedures = ProceduresStub(retrieval_channel)

    def in_force(self, equipment_type: EquipmentType | None) -> RulesInForce:
        """Checks the rules for this equipment against the procedures as they stand now."""
        confirmed = self._confirmed()
        if confirmed is None:
            return RulesInForce(review=[_question("No rulebook has been confirmed.")])
        rules = confirmed.rulebook.sections().get(equipment_type) if equipment_type else None
        if rules is None:
            unruled = [_question(f"The rulebook has no {equipment_type} rules.")] if equipment_type else []
            return RulesInForce(None, confirmed.toml, unruled)

        own = Rulebook.model_validate({"sample": confirmed.rulebook.sample, equipment_type: rules})
        stale = self._stale(own, confirmed.files)
        affected = {name.partition(".")[0] for name, rule in rules.entries() if rule.document in stale}
        rules.action = [duty for duty in rules.action if duty.document not in stale]
        rules.not_applied = [rule for rule in rules.not_applied if rule.document not in stale]
        usable = own if affected.issubset(_ADVISORY) else None
        review = [_question(" ".join(stale.values()))] if stale else []
        return RulesInForce(usable, confirmed.toml, review)

    def show(self) -> RulebookView:
        self._access.require("appliance.use")
        confirmed = self._confirmed()
        if confirmed is None:
            raise NotFound("NO_RULEBOOK", "No rulebook has been confirmed.", _REMEDY)
        stale = self._stale(confirmed.rulebook, confirmed.files)
        view = view_of(confirmed.rulebook, confirmed.toml, stale)
        view.stale.extend(stale.values())
        view.confirmed_by, view.confirmed_at = confirmed.by, confirmed.at
        return view

    def draft(self) -> RulebookView:
        self._access.require("rules.draft")
        procedures = self._fetch([])
        texts = [procedure.text for procedure in procedures.values() if procedure.HasField("text")]
        unusable = [
            f"{p.number} {p.obstacle or 'has been superseded'}."
            for p in procedures.values()
            if not p.HasField("text")
        ]
        if not texts:
            raise NotFound(
                "NO_PROCEDURES",
                " ".join(["No procedure is in force.", *unusable]),
                "Add the procedures with `bundwall docs add`. Each must state its own document number.",
            )
        rulebook, doubts = propose(texts)
        confirmed = self._confirmed()
        if confirmed:
            doubts += carry_over(confirmed.rulebook, confirmed.files, rulebook, procedures, doubts)
        if confirmed and confirmed.rulebook.sample:
            # Drafting again does not make the sample plant's limits real.
            cited = {procedures[rule.document].sha256 for _, rule in rulebook.entries()}
            rulebook.sample = not cited.isdisjoint(confirmed.files.values())
        toml = write_rulebook(rulebook, forms_for_missing(rulebook)).encode()
        with self._store.transaction() as db:
            db.execute("REPLACE INTO rulebook_drafts VALUES (?, ?)", (current_call().user, toml))
        for name, rule in rulebook.entries():
            fault_in(name, rule, procedures[rule.document])  # Tells the rule its file and page.
        view = view_of(rulebook, toml)
        view.cautions.extend([*unusable, *doubts, *_cautions(rulebook, procedures)])
        if confirmed:
            view.changes.extend(changes(confirmed.rulebook, rulebook))
        return view

    def confirm(self, toml: bytes | None) -> RulebookView:
        """With no file, confirms the user's last draft."""
        self._access.require("rules.confirm")
        user = current_call().user
        if toml is None:
            toml = self._store.value("SELECT toml FROM rulebook_drafts WHERE account = ?", user)
        if toml is None:
            raise NotFound(
                "NO_DRAFT", f"{user} has no draft to confirm.", "Run `bundwall rules draft` first."
            )
        if len(toml) > LARGEST_BYTES:
            raise OverLimit("RULEBOOK_TOO_LARGE", f"A rulebook may have at most {LARGEST_BYTES:,} bytes.")
        rulebook = parse_rulebook(toml)
        procedures = self._fetch([rule.document for _, rule in rulebook.entries()])
        _require_sound(rulebook, procedures)
        files = json.dumps({number: procedures[number].sha256 for number in sorted(procedures)})
        with self._store.transaction() as db:
            last = self._store.row("SELECT toml, files FROM rulebooks ORDER BY position DESC LIMIT 1")
            if last is None or tuple(last) != (toml, files):
                salt = secrets.token_hex(16)
                db.execute(
                    "INSERT INTO rulebooks VALUES (NULL, ?, ?, ?, ?, ?)",
                    (toml, files, salt, user, timestamp()),
                )
                outbox.record(db, "rules.confirmed", rules=salted(salt, sha256(toml)))
        view = self.show()
        view.cautions.extend(_cautions(rulebook, procedures))
        return view

    def _confirmed(self) -> _Confirmed | None:
        row = self._store.row("SELECT * FROM rulebooks ORDER BY position DESC LIMIT 1")
        if row is None:
            return None
        toml, files = row["toml"], json.loads(row["files"])
        return _Confirmed(parse_rulebook(toml), toml, files, row["confirmed_by"], row["confirmed_at"])

    def _fetch(self, numbers: list[str]) -> dict[str, Procedure]:
        found = self._procedures.GetProcedures(GetProceduresRequest(numbers=sorted(set(numbers))))
        return {procedure.number: procedure for procedure in found.procedures}

    def _stale(self, rulebook: Rulebook, files: dict[str, str]) -> dict[str, str]:
        """By document number, why its rules no longer hold, and which they are."""
        procedures = self._fetch([rule.document for _, rule in rulebook.entries()])
        causes: dict[str, str] = {}
        clauses: dict[str, dict[str, None]] = defaultdict(dict)
        for name, rule in rulebook.entries():
            procedure = procedures[rule.document]
            if procedure.obstacle:
                fault = f"{rule.document} {procedure.obstacle}"
            else:
                # For a user who may not read the procedure, the unchanged hash stands in for its text.
                fault = fault_in(name, rule, procedure) if procedure.HasField("text") else ""
                if not fault and procedure.sha256 != files[rule.document]:
                    fault = f"another file of {rule.document} is in force than the one confirmed"
            if fault:
                causes.setdefault(rule.document, fault)
                clauses[rule.document][rule.clause] = None
        if causes:
            STALE.inc()
        return {
            number: f"The rules from {number} ({', '.join(filter(None, clauses[number]))}) are stale: {why}."
            for number, why in causes.items()
        }


def outdated_draft(task_id: str) -> ReviewItem:
    return _question(
        "The rulebook or a procedure has changed since this draft, so its limits may be out of date.",
        f"`bundwall review {task_id}` calculates it again.",
    )


def _question(cause: str, remedy: str = _REMEDY) -> ReviewItem:
    affected = ["disposition", "next_inspection_years"]
    return ReviewItem(key="rules", field="rules", also_affects=affected, question=f"{cause} {remedy}")


def _require_sound(rulebook: Rulebook, procedures: dict[str, Procedure]) -> None:
    if missing := missing_rules(rulebook):
        raise InvalidInput(
            "INCOMPLETE_RULEBOOK",
            _listed("The rulebook lacks:", missing),
            "Fill in the form for each at the top of the file from `bundwall rules draft --out FILE`.",
        )
    faults: dict[str, str] = {}
    for name, rule in rulebook.entries():
        procedure = procedures[rule.document]
        if not procedure.HasField("text"):
            # The same words whether it is absent or closed to this user.
            faults.setdefault(f"no revision of {rule.document} that you may read is in force", name)
        elif fault := fault_in(name, rule, procedure):
            faults.setdefault(fault, name)
    if listed := [*(f"{name}: {fault}" for fault, name in faults.items()), *contradictions(rulebook)]:
        raise InvalidInput(
            "UNSUPPORTED_RULE",
            _listed("The procedures do not bear out the rulebook:", listed),
            "Correct the file, or make a new one with `bundwall rules draft`.",
        )


def _listed(opening: str, items: list[str]) -> str:
    """Bounded, since an error travels in a gRPC header."""
    more = [f"and {len(items) - 16} more"] if len(items) > 16 else []
    return "".join([opening, *(f"\n  {item[:160]}" for item in [*items[:16], *more]), "\n"])


def _cautions(rulebook: Rulebook, procedures: dict[str, Procedure]) -> list[str]:
    cautions = []
    for number in dict.fromkeys(rule.document for _, rule in rulebook.entries()):
        document = procedures[number].text.document
        cautions += [f"{number}: {caution}" for caution in document.cautions]
        if document.collection != SHARED_COLLECTION:
            cautions.append(f"{number} is in a closed collection. Every account may read confirmed quotes.")
    return cautions
