import re

import pytest

from bench.reports.wording import wordings

SAMPLE_WORDS = """CML
Description|Size|Nominal|Previous|Actual|t-min|TML|Component|Original|Last|Current readings
Min.|T req|CML No.|Location|Initial|Current|Date|Thk|Retirement thk|Point|Nom.|Last date|Measured|MAT|Position
Part|Nom. thk|Min. reqd|Last thk|Present thk|NPS|Previous date|Fitting|Baseline|Alert|LT rate|Remarks|Item
Report No.|Line No.|Service|In service since|Design|Date of inspection|Piping class|Material|Instrument|Class
Previous inspection|Equipment tag|Inspection date|Last inspection|Commissioned|Design pressure|Report number
Circuit|API 570 class|Flange rating|Survey date|Work order|Line|Service class|Installed|Inspected on|Operator
Client|Line number|Fluid|Pipe|Job No.|Test date|Minimum required|Vessel No.|Date inspected|Put in service|Duty
Last inspected|MAWP|Record No.|Line ID|Examination date|Report|Surface temp.|Probe|Circuit ID|Baseline survey
Previous survey|Issued|Install date|Date format|Line tag|Date of test|Certificate|Inspected|Start of service
Medium|Tested on|Last tested|In service from|Corrosion allowance|Order|Examined by|Reviewed by|Inspector
Checked|Technician|Supervisor|QA|Tested by|Tester|Released|Examiner|Comment|Comments|Notes|Observations"""


def plain(text):
    return " ".join(re.sub(r"[.:,-]", " ", text.casefold()).split())


def vocabulary(split):
    return {plain(text) for texts in wordings(split).values() for text in texts}


def test_the_splits_share_roles_and_no_wording():
    assert wordings("tune").keys() == wordings("held_out").keys()
    assert vocabulary("tune") & vocabulary("held_out") == set()


@pytest.mark.parametrize("split", ["tune", "held_out"])
def test_every_role_has_ten_wordings_and_none_from_the_samples(split):
    assert [role for role, texts in wordings(split).items() if len(set(texts)) < 10] == []
    assert vocabulary(split) & {plain(text) for text in re.split(r"[|\n]", SAMPLE_WORDS)} == set()
