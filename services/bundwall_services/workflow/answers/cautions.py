"""What to know before relying on an answer. Worked out afresh when an old one is opened."""

from bundwall.citations import source_name
from bundwall.v1.answers_pb2 import Answer

STATUS_CAUTIONS = {
    "superseded": "is superseded. Do not work to it",
    "not_yet_in_force": "is not yet in force",
    "conflict": "is one of two files that claim the same revision",
}


def cautions(answer: Answer) -> list[str]:
    found = ["The sources differ. See which of them applies."] * answer.sources_differ
    for cited in answer.sentences:
        if cited.status in STATUS_CAUTIONS:
            found.append(f"{source_name(cited.evidence)} {STATUS_CAUTIONS[cited.status]}.")
        if cited.doubtful:
            found.append(f"{source_name(cited.evidence)} was read from a poor scan. Look at the page.")
    found += [
        f"{source_name(cited.evidence)} is in quarantine, and was not used. An engineer can release it."
        for cited in answer.withheld
    ]
    return list(dict.fromkeys(found))
