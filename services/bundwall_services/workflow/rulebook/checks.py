"""Whether a rule is borne out by its procedure. Run at confirmation, and again at every use."""

import re
import unicodedata
from math import isclose
from typing import get_args

from bundwall.revisions import revision_key
from bundwall.v1.documents_pb2 import Clause, Procedure
from bundwall_services.workflow.inspection.assessment import Disposition
from bundwall_services.workflow.rulebook.model import (
    ANY_CLASS,
    Citation,
    Duty,
    Limit,
    Method,
    Post,
    class_number,
)
from bundwall_services.workflow.rulebook.quantities import Kind, quantities, with_shared_units
from bundwall_services.workflow.rulebook.tables import SEPARATOR, cells_of, spelled_out
from bundwall_services.workflow.rulebook.wording import classes_in, rate_method

COVERAGE = re.compile(r"\b(?:at least|fewer than|less than|minimum|below|under)\b", re.I)
_PLAIN_MARKS = str.maketrans("‘’“”‐‑–—", "''\"\"----")
_KINDS: dict[str, Kind] = {"y": "years", "mm": "mm", "fraction": "fraction"}


def clause_name(clause: Clause) -> str:
    """How a rule cites it: by number or, in a document without numbers, by heading."""
    return clause.number or clause.heading


def kind_of(name: str) -> Kind:
    """`name` is a limit's, such as "piping.cap_y.1"."""
    return _KINDS[name.split(".")[1].rpartition("_")[2]]


def fault_in(name: str, rule: Citation, procedure: Procedure) -> str:
    """Empty if there is none, and the rule then knows its file and page. The procedure must have its text."""
    document = procedure.text.document
    if revision_key(rule.revision) != revision_key(document.revision):
        return f"{rule.document} revision {rule.revision} is not in force; revision {document.revision} is"
    clauses = [clause for clause in procedure.text.clauses if clause_name(clause) == rule.clause]
    if not clauses:
        return f"{rule.document} has no clause {rule.clause}"
    clause = next((clause for clause in clauses if _stands_in(rule.quote, clause)), None)
    if clause is None:
        return (
            f"the quote does not stand in {rule.document} {rule.clause} as prose, or as a heading and one row"
        )
    rule.found_in(document.name, document.sha256, clause.page)
    return _limit_fault(name, rule, clause) if isinstance(rule, Limit) else _value_fault(name, rule)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS).split())


def _contains(text: str, words: str) -> bool:
    """As whole words and whole figures: "5 years" does not stand in "2.5 years"."""
    return bool(re.search(rf"(?<!\w)(?<!\d[.,]){re.escape(_plain(words))}(?!\w|[.,]\d)", _plain(text)))


def _stands_in(quote: str, clause: Clause) -> bool:
    lines = quote.splitlines()
    if SEPARATOR not in quote:
        prose = (part for part in clause.text.split("\n\n") if SEPARATOR not in part)
        return any(_contains(text, quote) for text in (clause.heading, *prose))
    wanted = [cells_of(_plain(line)) for line in lines]
    tables = ([cells_of(_plain(row)) for row in part.splitlines()] for part in clause.text.split("\n\n"))
    return len(lines) <= 2 and any(
        wanted[-1] in table and (len(wanted) == 1 or wanted[0] == table[0]) for table in tables
    )


def _value_fault(name: str, rule: Citation) -> str:
    if isinstance(rule, Method) and rate_method(rule.quote) != rule.value:
        return f"the quote does not say that the {rule.value.replace('_', '-')} rate governs"
    if isinstance(rule, Post) and not _names_post(rule.quote, rule.value):
        return f"the post {rule.value} is not in the quote"
    row = {cell.lower().replace(" ", "_") for cell in cells_of(rule.quote.splitlines()[-1])}
    if isinstance(rule, Post) and row & set(get_args(Disposition)) and name.rpartition(".")[2] not in row:
        return "the quoted row is about another disposition"
    stated = (rule.owner, rule.deadline) if isinstance(rule, Duty) else ()
    return next(
        (f'"{words}" is not in the quote' for words in stated if words and not _contains(rule.quote, words)),
        "",
    )


def _names_post(quote: str, post: str) -> bool:
    """The whole post: "Inspection Engineer" is not named by "Senior Inspection Engineer"."""
    return _contains(quote.lower(), post.lower()) and not re.search(
        rf"(?:senior|chief|lead|principal|deputy|assistant|junior) {re.escape(post)}", _plain(quote), re.I
    )


def _limit_fault(name: str, rule: Limit, clause: Clause) -> str:
    heading, _, row = rule.quote.rpartition("\n")
    text = _plain(rule.quote)
    if SEPARATOR in row:
        text = "; ".join(" ".join(column_and_cell) for column_and_cell in spelled_out(heading, row))
    kind = kind_of(name)
    stated = [quantity.value for quantity in quantities(with_shared_units(text)) if quantity.kind == kind]
    if name.endswith("unmeasured_fraction") and COVERAGE.search(text):
        stated += [1 - share for share in stated]  # "At least 80 % shall be measured."
    if not any(isclose(rule.value, value, rel_tol=1e-3) for value in stated):
        return f"the value {rule.value:g} ({kind}) is not in the quote"
    label = name.rpartition(".")[2]
    quoted = [class_number(printed) for printed in classes_in(text) or classes_in(clause.heading)]
    if label == ANY_CLASS and name.startswith("piping") and quoted and SEPARATOR in row:
        return "the quoted row is not about every class"
    if name.count(".") == 2 and label != ANY_CLASS and class_number(label) not in quoted:
        return f"the quote does not name class {label}"
    return ""
