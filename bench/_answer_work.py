"""The sets of questions that answers are measured on, and how an answer is judged.

Those in bench/questions are model-labelled, by the model that wrote the glossary, so they flatter it.
The blind ones and the sample plant's own were written apart from it.
"""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bench._search_work import DATA, holds_answer, lines
from bundwall.client import Client, Upload
from bundwall.sample import FOLDER

SQUAD = DATA / "qa-squad2" / "dev-v2.0-part.json"
_HERE = Path(__file__).parent
_PLANTS = _HERE.parent / "tests" / "rulebook" / "plants"
OTHER_DOCUMENTS = [
    _PLANTS / "kestrel" / "standard.md",
    _PLANTS / "wattle" / "piping.md",
    _PLANTS / "nordvik" / "assessment.md",
    DATA / "industrial-docs" / "osha-3132-process-safety-management.pdf",
    DATA / "industrial-docs" / "faa-amt-handbook-self-locking-nuts.pdf",
]
_SEED = 6
_SQUAD_PARAGRAPHS, _SQUAD_QUESTIONS = 60, 3  # In each half; from each paragraph.


class Case(NamedTuple):
    question: str
    answers: Sequence[str]  # A right answer holds one of them. Empty if the documents give none.
    collection: str
    file: str = ""  # Where the answer stands.
    clause: str = ""
    only_in_file: bool = False

    @property
    def documents(self) -> list[str]:
        return [self.file] * self.only_in_file

    def is_answered_by(self, text: str) -> bool:
        return any(holds_answer(answer, [text]) for answer in self.answers)


def sample_cases() -> list[Case]:
    return _cases(FOLDER / "questions.jsonl", "plant")


def own_cases(collection: str, *, tuning: bool) -> list[Case]:
    """One half of "plant" or "other". Look at the half that is kept aside only for totals."""
    cases = _cases(_HERE / "questions" / f"{collection}.jsonl", collection)
    random.Random(_SEED).shuffle(cases)
    half = sorted(cases, key=lambda case: not case.answers)[not tuning :: 2]
    return (
        half + _cases(_HERE / "questions" / "plant_tuning.jsonl", "plant")
        if tuning and collection == "plant"
        else half
    )


def blind_cases(collection: str) -> list[Case]:
    return _cases(_HERE / "questions" / f"{collection}_blind.jsonl", collection)


def _cases(path: Path, collection: str) -> list[Case]:
    return [
        Case(
            each["question"],
            [*filter(None, [each["answer"]])],
            collection,
            each["file"] or "",
            each["clause"] or "",
        )
        for each in lines(path)
    ]


def squad(*, tuning: bool) -> Iterator[tuple[Upload, list[Case]]]:
    """The halves share no article. A question is put to its own paragraph, as SQuAD intends."""
    articles = json.loads(SQUAD.read_bytes())["data"][not tuning :: 2]
    paragraphs = [
        (f"{article['title']}-{number}.txt", paragraph)
        for article in articles
        for number, paragraph in enumerate(article["paragraphs"])
    ]
    chance = random.Random(_SEED)
    for name, paragraph in chance.sample(paragraphs, _SQUAD_PARAGRAPHS):
        asked = chance.sample(paragraph["qas"], min(_SQUAD_QUESTIONS, len(paragraph["qas"])))
        cases = [
            Case(each["question"], [answer["text"] for answer in each["answers"]], "squad", name, "", True)
            for each in asked
        ]
        yield Upload(name, paragraph["context"].encode()), cases


def loaded_sets(client: Client, *, tuning: bool) -> Iterator[tuple[str, list[Case]]]:
    """Adds each set's documents to a running sample appliance, just before it is needed."""
    yield "Sample plant, own questions", own_cases("plant", tuning=tuning)
    if not tuning:
        yield "Sample plant, blind questions", blind_cases("plant")
    if not all(path.exists() for path in [SQUAD, *OTHER_DOCUMENTS]):
        print(f"Other documents and SQuAD are skipped: {DATA} lacks them. Set BUNDWALL_BENCH_DATA.")
        return
    for path in OTHER_DOCUMENTS:
        client.add_document(path, "other")
    yield "Other documents, own questions", own_cases("other", tuning=tuning)
    if not tuning:
        client.add_document(DATA / "industrial-docs" / "nrc-rg-1.52-air-filtration-testing.pdf", "other")
        yield "Other documents, blind questions", blind_cases("other")
    cases = []
    for file, asked in squad(tuning=tuning):
        client.add_document(file, "squad")
        cases += asked
    yield "SQuAD 2.0", cases
