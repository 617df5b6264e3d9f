"""The table of limits says what the code does."""

import re
from pkgutil import resolve_name

from bundwall.settings import Settings
from tests.limits.table import LIMITS, PAGE, REASONS, row

# A row's figures are those of the settings that it names, and then these constants. "." is a service.
CONSTANTS = {
    "One gRPC message": "runtime.node LARGEST_PUBLIC_MESSAGE",
    "Any text": "runtime.requests LONGEST_TEXT LONGEST_PEM",
    "Any list": "runtime.requests LONGEST_LIST",
    "One call's time": ".gateway.front _LONGEST_CALL_SECONDS",
    "A page of a list": "runtime.paging LARGEST_PAGE",
    "Calls of one kind": ".gateway.turns MOST_AT_ONCE",
    "Calls open": ".gateway.clients MOST_OPEN_CALLS",
    "An account's new links": ".gateway.keyring _RENEWALS_PER_MINUTE",
    "A console form": ".gateway.console.guard _LARGEST_FORM",
    "A file of questions": "cli.typed_input _LARGEST_FILE",
    "One image": ".intake.source MAX_PIXELS",
    "An Office": ".intake.source MAX_UNPACKED_BYTES",
    "Cells": ".intake.source MAX_CELLS",
    "An e-mail's": ".intake.formats.mail MAX_ATTACHMENTS MAX_NESTING",
    "Forms within": ".intake.formats.pdf_content MAX_DEPTH",
    "Memory for one file": ".intake.worker MAX_MEMORY",
    "A drawing's image": ".intake.pid.page MAX_PIXELS",
    "Sheets in one file": ".intake.pid.page MAX_SHEETS",
    "A DEXPI file": ".intake.pid.dexpi.model MAX_ELEMENTS",
    "Paths on a PDF": ".intake.pid.pdf_strokes MOST_OBJECTS",
    "A correction's": ".workflow.drawings.corrections _LONGEST_TEXT _LONGEST_REASON",
    "Sheets that one trace": ".workflow.drawings.plant MOST_SHEETS",
    "A thickness report": ".workflow.inspection.understanding.refusals MOST_CELLS MOST_CHARACTERS",
    "An answer or reason": ".workflow.inspection.servicer _LONGEST_ANSWER",
    "A rulebook": ".workflow.rulebook.rulebooks LARGEST_BYTES",
    "A request": ".workflow.request.servicer LONGEST_REQUEST _MOST_FILES",
    "A folder of code": "repository.rules MOST_FILES MOST_BYTES",
    "One file of code": "repository.rules LARGEST_FILE",
    "A change to code": ".workflow.code.planner MOST_EDITS LONGEST_DEFINITION",
    "A deliverable's table": ".workflow.deliverables.model MOST_COLUMNS MOST_CELLS",
    "A chart": ".workflow.deliverables.model MOST_POINTS",
    "A template": ".artifact.template_check _LARGEST_UNPACKED _LARGEST_MARKUP _MOST_PARTS",
    "A query": ".retrieval.search.finder LONGEST_QUERY MOST_HITS",
    "Files looked for": ".retrieval.library _MOST_HASHES",
    "A glossary entry": ".retrieval.search.jargon.site _MOST_TERMS _LONGEST",
    "The glossary": ".retrieval.search.jargon.site _MOST_ENTRIES",
    "A question": ".workflow.answers.answerer LONGEST_QUESTION _MOST_DOCUMENTS",
    "A conversation": ".workflow.answers.conversations MOST_TURNS",
    "What a guide": ".workflow.guide.guides LONGEST_TEXT",
    "A guide's log": ".workflow.guide.records _MOST_ENTRIES",
    "A guide's photographs": ".workflow.guide.servicer _MOST_PHOTOGRAPHS _LARGEST_PHOTOGRAPH",
    "A workbook of data": "table_loading.sources LARGEST_UNPACKED",
    "Memory to load": "table_loading.outcome MAX_MEMORY",
    "A table's columns": "table_loading.sources MOST_COLUMNS",
    "A question about data": ".workflow.data.analyst LONGEST_QUESTION",
    "An answer's rows": ".workflow.data.query MOST_ROWS",
    "The files of one": "cli.sandbox _LARGEST_REQUEST",
    "What a run returns": "sandbox.sandbox_runner MOST_FILES",
    "A recording": ".inference.runners.sound LONGEST_MINUTES",
    "A picture for": ".inference.runners.picture MOST_MEGAPIXELS",
    "A prompt": ".inference.prompts _MOST_MESSAGES _MOST_CHARACTERS MOST_IMAGES _LONGEST_SCHEMA",
    "Calls waiting": ".inference.admission LONGEST_QUEUE",
    "An API request": ".gateway.openai_api.exchange LARGEST_BODY",
    "Texts to embed": ".gateway.openai_api.embeddings _MOST_TEXTS",
    "An account's API calls": ".gateway.openai_api.door MOST_AT_ONCE",
    "A file through MCP": "mcp.server _LARGEST_DOWNLOAD_MB",
    "A password": ".gateway.passwords LONGEST",
    "An account's API keys": ".gateway.api_keys MOST_KEYS",
    "An account's or group's": ".policy.grants _MOST",
    "A policy": ".policy.cedar LONGEST _MOST_NESTING",
    "A site's policies": ".policy.policies _MOST",
    "A packet": "proof.archive LARGEST_PACKET",
    "A packet's zip": "proof.archive _LARGEST_DIRECTORY",
    "A packet's manifest": "proof.packet _LARGEST_MANIFEST _LARGEST_PROOF",
    "A checkpoint": "proof.checkpoint LARGEST_CHECKPOINT",
    "A key file": "proof.key_line LARGEST_KEY_FILE",
    "A line of an export": "proof.export LONGEST_LINE",
    "Rotations": "proof.key_line MOST_ROTATIONS",
    "Recent backups": ".ledger.backups MOST_LANDMARKS",
    "A backup's work": "backup.age_stream _MOST_WORK",
    "A backup's manifest": "backup.archive _LARGEST_MANIFEST",
}
UNITS = {"mb": 10**6, "kb": 1000, "megapixels": 10**6}


def value_of(name, holder):
    return getattr(holder, name) * UNITS.get(name.rpartition("_")[2].lower(), 1)


def test_every_figure_is_the_codes():
    found = {
        name: [value_of(each, Settings()) for each in re.findall(r"`(\w+_\w+)`", name)] for name in LIMITS
    }
    for opening, place in CONSTANTS.items():
        module, *names = place.split()
        holder = resolve_name(f"bundwall_services{module}" if module[0] == "." else f"bundwall.{module}")
        found[row(opening)] += [value_of(name, holder) for name in names]
    assert found == LIMITS


def test_every_reason_is_one_that_the_code_gives():
    root = PAGE.parents[1]
    source = "".join(
        path.read_text() for top in ("appliance", "services") for path in (root / top).rglob("*.py")
    )
    words = set(re.findall(r'"(\w+)"', source))
    assert {reason for reasons in REASONS.values() for reason in reasons if reason.isupper()} <= words
