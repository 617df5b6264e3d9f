"""How a cited place is named to people."""

from bundwall.v1.evidence_pb2 import Evidence


def document_name(at: Evidence) -> str:
    return (at.number + f" Rev {at.revision}" * bool(at.revision)) if at.number else at.document


def source_name(at: Evidence) -> str:
    """Such as "TBR-INS-101 Rev 4 §7.2", or "manual.pdf, page 3"."""
    document = document_name(at)
    return f"{document} §{at.clause}" if at.clause else f"{document}, page {at.page}"
