"""The parsers that we wrote, each as a function of bytes. Any exception but a BundwallError is a fault."""

import json
import math
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench._data_work import Bench
from bundwall.errors import BundwallError
from bundwall.proof import verify_packet
from bundwall.proof.archive import pack
from bundwall.proof.checkpoint import check_not_retired, open_checkpoint
from bundwall.proof.key_line import KeyLine
from bundwall.proof.packet import checkpoint_of
from bundwall.sample import FOLDER, optical_line
from bundwall.settings import Settings
from bundwall.v1.documents_pb2 import Procedure
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.intake.pid.dexpi.sheet import import_sheet
from bundwall_services.intake.reading import read_document, read_source
from bundwall_services.intake.source import Source
from bundwall_services.workflow.data.asking import question
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary
from bundwall_services.workflow.data.query import Unclear
from bundwall_services.workflow.data.sql import compile_query
from bundwall_services.workflow.guide.reading import read_routines
from bundwall_services.workflow.inspection.calculation import assess
from bundwall_services.workflow.inspection.deliverables import note_spec, workbook_spec
from bundwall_services.workflow.inspection.understanding import figures, understand
from bundwall_services.workflow.inspection.understanding.dates import (
    dates_in,
    orders_shown,
    spreadsheet_date,
    without_dates,
)
from bundwall_services.workflow.rulebook import quantities
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.completeness import contradictions, missing_rules
from bundwall_services.workflow.rulebook.drafting import propose
from bundwall_services.workflow.rulebook.model import parse_rulebook, write_rulebook
from bundwall_services.workflow.rulebook.views import view_of
from bundwall_services.workflow.tools.calculator import calculate
from tests.deliverables.cases import case_of, report
from tests.proof.workshop import KEY_PEM, make_packet, unzip
from tests.rulebook.procedures import REPAIRS, REV4, VESSELS, parsed, revised

SEEDS = Path(__file__).with_name("seeds")
NOW = datetime(2026, 10, 1, 9, tzinfo=UTC)


class Target(NamedTuple):
    parse: Callable[[bytes], object]
    seeds: Callable[[], Iterable[bytes]]
    runs: int  # In `make soak`.

    def __call__(self, content):
        with suppress(BundwallError, Unclear):
            self.parse(content)


def text_of(content):
    return content.decode(errors="ignore")


def files(pattern):
    return lambda: [path.read_bytes() for path in sorted(SEEDS.glob(pattern))]


def lines(name):
    return lambda: (SEEDS / name).read_bytes().splitlines()


def table(content):
    try:
        read_source(Source("table", content, Settings(), with_ocr=False))
    except BundwallError as error:
        # Text cannot be "damaged", so that would be a reader's own fault in disguise.
        binary = content.startswith((b"PK", b"\xd0", b"%PDF", b"{\\rtf"))
        if error.reason == "DAMAGED_FILE" and not binary and not isinstance(error.__cause__, RecursionError):
            raise error.__cause__ or error from None


def thickness_report(content):
    case = case_of(understand(read_document("report", content)))
    if not case.review:
        note_spec(case)
        workbook_spec(case)


def dates(content):
    text = text_of(content)
    assert all(text[found.start : found.end] == found.printed for found in dates_in(text))
    assert len(without_dates(text)) == len(text)
    orders_shown([text])
    spreadsheet_date(text)


def numbers(content):
    text = text_of(content)
    found = [*figures.entry(text).figures, *figures.figures_in(text)]
    values = [figure.mm("mil") for figure in found] + [figures.nominal_size(text) or 0]
    values += [each.value for each in quantities.quantities(quantities.with_shared_units(text))]
    assert all(math.isfinite(value) and value >= 0 for value in values)
    figures.unit_named(text)
    quantities.with_unit(text, ["Interval (months)"])


def sums(content):
    calculate(text_of(content))


def procedure(content):
    read_routines(read_document("procedure", content, quick=True).pages, Evidence())
    propose([parsed(content)])


@cache
def sample_procedures():
    texts = (parsed(path.read_bytes()) for path in (REV4, VESSELS, REPAIRS))
    return {text.document.number: Procedure(text=text) for text in texts}


def rulebook(content):
    rules = parse_rulebook(content)
    assert parse_rulebook(write_rulebook(rules).encode()) == rules
    view_of(rules, content)
    if missing_rules(rules):
        return
    known = sample_procedures()
    faults = [
        rule.document not in known or fault_in(name, rule, known[rule.document])
        for name, rule in rules.entries()
    ]
    if not list(contradictions(rules)) and not any(faults):
        assess(report(1), rules, None)


@cache
def honest_packet():
    with tempfile.TemporaryDirectory() as folder:
        return make_packet(Path(folder))


def packet(content):
    """A whole zip, or what stands in for one of the two members that are read before the seal is checked."""
    members = unzip(honest_packet())
    if not content.startswith(b"PK"):
        content = pack(members | {"manifest.json" if b"members" in content else "proof.json": content})
    verify_packet(content, KEY_PEM)
    sealed = unzip(content)
    assert all(sealed[name] == members[name] for name in members if name != "proof.json")


def packet_seeds():
    return [honest_packet(), *(unzip(honest_packet())[name] for name in ("manifest.json", "proof.json"))]


def checkpoint(content):
    with suppress(BundwallError):
        KeyLine.from_pem(content)
    line = KeyLine.from_pem(KEY_PEM)
    check_not_retired(line, open_checkpoint(line, content))


def checkpoint_seeds():
    record = json.loads(checkpoint_of(honest_packet()))
    handover = {"old": "ab" * 32, "new": "cd" * 32, "size": 1, "root": "", "until": "", "previous": ""}
    later = record | {"key": "ef" * 32, "handovers": [handover]}
    return [KEY_PEM, *(json.dumps(each).encode() for each in (record, later))]


@cache
def vocabularies():
    with tempfile.TemporaryDirectory() as folder:
        tables = optical_line.tables(NOW.date()).items()
        return [Vocabulary(Bench(Path(folder)).load(*file)[0]) for file in tables]


def data_question(content):
    asked, _ = question.split_off_documents(text_of(content))
    found, query = question.understand(asked, vocabularies(), NOW)
    compile_query(query, found)


def dexpi(content):
    source = Source("drawing.xml", content, Settings())
    with source.parsing():
        imported = import_sheet(source)
    assert not imported or all(math.isfinite(edge) for node in imported[0].nodes for edge in node.box)


TARGETS = {
    "tables": Target(table, files("table.*"), 10_000),
    "reports": Target(thickness_report, files("report*"), 1000),
    "dates": Target(dates, lines("dates.txt"), 30_000),
    "numbers": Target(numbers, lines("numbers.txt"), 30_000),
    "sums": Target(sums, lines("sums.txt"), 10_000),
    "procedures": Target(procedure, lambda: [revised(each).encode() for each in (REV4, REPAIRS)], 200),
    "rulebooks": Target(rulebook, lambda: [(FOLDER / "rulebook.toml").read_bytes()], 1000),
    "packets": Target(packet, packet_seeds, 5000),
    "checkpoints": Target(checkpoint, checkpoint_seeds, 20_000),
    "questions": Target(data_question, lines("questions.txt"), 5000),
    "dexpi": Target(dexpi, files("drawing.xml"), 1000),
}
