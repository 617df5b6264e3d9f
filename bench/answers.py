"""How often `ask` is right, wrong or silent, on questions that it was not fitted to."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from bench._answer_work import Case, loaded_sets, sample_cases
from bench._search_work import spread
from bundwall.client import Client
from bundwall.v1.answers_pb2 import GetAnswerRequest
from bundwall.v1.search_pb2 import SearchRequest
from tests.driver import running


def measure(client: Client, title: str, cases: Sequence[Case]) -> None:
    right = wrong = invented = found = 0
    milliseconds = []
    for case in cases:
        request = GetAnswerRequest(
            question=case.question, collection=case.collection, documents=case.documents
        )
        started = time.perf_counter()
        answer = client.answers.GetAnswer(request)
        milliseconds.append(1000 * (time.perf_counter() - started))
        text = " ".join(sentence.text for sentence in answer.sentences)
        right += case.is_answered_by(text)
        wrong += bool(text) and not case.is_answered_by(text)
        invented += bool(text) and not case.answers
        if case.answers and not case.only_in_file:
            hits = client.search.SearchPassages(
                SearchRequest(query=case.question, collection=case.collection)
            ).hits
            found += case.is_answered_by(" ".join(hit.evidence.quote for hit in hits))
    answerable = sum(bool(case.answers) for case in cases)
    print(f"{title}: {len(cases)} questions, {answerable} answerable")
    if not cases[0].only_in_file:
        print(
            f"  search shows the answer in its first 3,000 characters (target 80 %): {found / answerable:.0%}"
        )
    print(f"  right: {right}, a coverage of {right / answerable:.0%} of the answerable (target 50 %)")
    print(f"  wrong: {wrong}, {wrong / len(cases):.0%} of all (target 10 %); {invented} of them unanswerable")
    print(
        f"  precision: {right / max(right + wrong, 1):.0%}; {spread(milliseconds)} (target 6 s)", flush=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, running(Path(scratch), "--sample") as appliance:
        client = Client(appliance.channel())
        measure(client, "Sample plant, its questions", sample_cases())
        for title, cases in loaded_sets(client, tuning=False):
            measure(client, title, cases)


if __name__ == "__main__":
    main()
