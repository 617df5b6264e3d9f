from datetime import date

import pytest

from bundwall_services.intake.reading import read_document
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.title_block import read_title_block
from tests.rulebook.procedures import FORMATS, REV3, REV4

BODY = "\n\n1 Scope\n\n1.1 This follows XY-100 Revision 9 of 1 May 2001.\n\n1.2 It applies to piping.\n"
APRIL = date(2025, 4, 1)


def title_block(content):
    document = read_document("AB-999_rev7.pdf", content)
    return read_title_block(document, split_clauses(document)[0])


@pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(
    ("cover", "number", "revision"),
    [
        ("Document number: AB-12\n\nRevision: 10\n\nEffective date: 1 April 2025", "AB-12", "10"),
        (
            "Supersedes Rev 3 of 2 May 2019\n\nDoc. No. AB-12\n\nRev. 04\n\nEffective 01/04/2025",
            "AB-12",
            "04",
        ),
        ("AB-12 Rev B (supersedes Rev A), in force from April 1st, 2025", "AB-12", "B"),
        ("Previous revision: 2\n\nProcedure AB/C/12\n\nIssue 3\n\nIssue date: 2025-04-01", "AB/C/12", "3"),
        ("SOP No: MI 4410\n\nVersion 2.1\n\nIssued 3 March 2025\n\nValid from 01-Apr-25", "MI 4410", "2.1"),
        (
            "Revision date: 01.04.2025\n\nNext review date: 01.04.2030\n\nRef: AB-12\n\nRevision no. 6",
            "AB-12",
            "6",
        ),
        ("Piping to API 570\n\nAB-12, 3rd edition, dated 1 April 2025", "AB-12", "3"),
        ("| Doc ID | Rev | Effective |\n|---|---|---|\n| AB-12 | C | 1 Apr 2025 |", "AB-12", "C"),
        (
            "| Number | AB-12 | Revision | 5 |\n|---|---|---|---|\n"
            "| Supersedes | Rev 4 | Effective | 1 Apr 2025 |",
            "AB-12",
            "5",
        ),
        (
            "Document code: AB-12\n\n| Rev | Date | Description |\n|---|---|---|\n"
            "| 9 | 2 May 2019 | First issue |\n| 10 | 1 April 2025 | Tighter limits |",
            "AB-12",
            "10",
        ),
    ],
)
def test_reads_the_documents_own_number_revision_and_date(cover, number, revision, render):
    block = title_block(render(f"Inspection of piping\n\n{cover}{BODY}"))
    assert (block.number, block.revision, block.effective) == (number, revision, APRIL)
    assert not block.cautions and not block.replaces


def test_the_revision_that_superseded_it_is_not_its_own():
    old, new = title_block(REV3.read_bytes()), title_block(REV4.read_bytes())
    assert (old.revision, old.effective, old.marked_obsolete) == ("3", date(2019, 7, 1), True)
    assert (new.revision, new.effective, new.marked_obsolete) == ("4", APRIL, False)


@pytest.mark.parametrize(
    "cover",
    [
        "Thickness report\n\nReport no. UT-77\n\nProcedure no. AB-12 Rev 9",
        "Minutes of the meeting\n\nSee AB-12 Rev 9",
        "Minutes\n\nWe agreed that the planners would start to draft AB-12 Rev 9 in the spring.",
        "Line 8-P-1104 was painted.",
    ],
)
def test_a_document_that_only_mentions_a_procedure_has_no_number(cover):
    assert title_block(f"{cover}{BODY}".encode()).number == ""


def test_drafts_successors_and_doubtful_dates():
    cover = "Doc no: AB-13\n\nRev: 0\n\nStatus: Draft\n\nSupersedes: AB-12 Rev 4\n\nEffective: 03/04/2999"
    block = title_block(f"{cover}{BODY}".encode())
    assert (block.number, block.revision, block.draft, block.replaces) == ("AB-13", "0", True, ["AB-12"])
    assert "day first" in block.cautions[0]


def test_a_title_may_follow_the_companys_name_and_a_colon():
    title = "Skarvik Olefins AS: Integrity of Process Pipework"
    assert title_block(f"{title}\n\nDoc no: AB-13\n\nRev: 1{BODY}".encode()).title == title
    assert title_block(f"Owner: Head of Inspection\n\nDoc no: AB-13\n\nRev: 1{BODY}".encode()).title == ""
