import pytest

from bundwall.v1.outlines_pb2 import Outline
from bundwall_services.workflow.tools.reading import Reading


@pytest.mark.parametrize(
    ("status", "said"),
    [
        ("in_force", []),
        ("superseded", ["P-1 Rev 2 is superseded. Do not work to it."]),
        ("not_yet_in_force", ["P-1 Rev 2 is not yet in force."]),
        ("conflict", ["P-1 Rev 2 is one of two files that claim the same revision."]),
    ],
)
def test_a_document_that_is_not_in_force_says_so(status, said):
    outline = Outline(document={"name": "p.pdf", "number": "P-1", "revision": "2", "status": status})
    assert [claim.text for claim in Reading(outline).gaps()] == said
