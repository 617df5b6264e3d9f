"""From a question to checked sentences, as the user of the current call."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import grpc

from bundwall.errors import InvalidInput
from bundwall.v1.answers_pb2 import Answer, AskEvent, CitedText
from bundwall.v1.inference_pb2 import PassagesRequest
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.models_pb2_grpc import ModelsStub
from bundwall.v1.search_pb2 import Hit, SearchRequest, SearchResponse
from bundwall.v1.search_pb2_grpc import SearchStub
from bundwall_services.workflow.answers import weighing
from bundwall_services.workflow.answers.candidates import Candidate, candidates
from bundwall_services.workflow.answers.cautions import cautions
from bundwall_services.workflow.answers.checks import Unsupported, check_quote
from bundwall_services.workflow.answers.follow_ups import complete
from bundwall_services.workflow.answers.question import Question, read_question
from bundwall_services.workflow.answers.quoting import differ, quoted
from bundwall_services.workflow.answers.statements import Statement
from bundwall_services.workflow.answers.wording import reword

LONGEST_QUESTION = 1000
_MOST_DOCUMENTS = 20
_SEARCHED, _RERANKED, _READ, _NEAREST = 40, 8, 4, 3
_SECONDS = 120


@dataclass(frozen=True)
class Answerer:
    search: SearchStub
    inference: InferenceStub
    models: ModelsStub

    @classmethod
    def over(cls, retrieval: grpc.Channel, inference: grpc.Channel) -> Self:
        return cls(SearchStub(retrieval), InferenceStub(inference), ModelsStub(inference))

    def answer(self, question: str, documents: Sequence[str] = (), collection: str = "") -> Answer:
        """Its `sentences` are empty if no answer is confirmed. A document is an id, file name or number."""
        *_, last = self.stream(question, documents, collection)
        return last.answer

    def stream(
        self, text: str, documents: Sequence[str] = (), collection: str = "", earlier: str = ""
    ) -> Iterator[AskEvent]:
        """`earlier` is the question that this one follows."""
        answer = Answer(question=_checked(text, documents))
        yield AskEvent(note="Searching")
        question, found = self.look_up(answer.question, documents, collection)
        if earlier:
            whole = complete(question, self.look_up(earlier, documents, collection)[0])
            if whole != answer.question:
                answer.understood_as = whole
                question, found = self.look_up(whole, documents, collection)

        yield AskEvent(note="Reading the closest clauses")
        read = self.read(question, found.hits)
        chosen = weighing.choose(read)
        for candidate in chosen:
            for cited in self._sentences(candidate, alone=len(chosen) == 1):
                answer.sentences.append(cited)
                yield AskEvent(sentence=cited)

        answer.sources_differ = len(chosen) > 1 and differ(*chosen)
        if not answer.sentences:
            answer.nearest.extend(_nearest(read, found.hits))
            answer.cautions.extend(found.cautions)
        answer.withheld.extend(_cite(hit, Statement("", "")) for hit in _close_enough(found))
        answer.cautions.extend(cautions(answer))
        yield AskEvent(answer=answer)

    def look_up(
        self, text: str, documents: Sequence[str], collection: str
    ) -> tuple[Question, SearchResponse]:
        found = SearchResponse()
        for document in dict.fromkeys(documents) or [""]:
            request = SearchRequest(query=text, top=_SEARCHED, collection=collection, document=document)
            found.MergeFrom(self.search.SearchPassages(request))
        numbers = {hit.evidence.number for hit in found.hits if any(map(str.isalpha, hit.evidence.number))}
        if not documents and (named := sorted(each for each in numbers if _naming(each).search(text))):
            for number in named:  # It says where to look, and not what for.
                text = _naming(number).sub("it", text)
            return self.look_up(text, named, collection)
        found.hits.sort(key=lambda hit: -hit.score)
        return read_question(text, found.expansions), found

    def read(self, question: Question, hits: Sequence[Hit]) -> list[Candidate]:
        """The likeliest candidates, once the models have seen each beside the question in its own words."""
        likely = sorted(candidates(question, hits), key=weighing.promise, reverse=True)[:_RERANKED]
        if not question.is_in_english:
            return likely[:_READ]
        for each in likely:
            request = PassagesRequest(query=each.reworded(technical_only=False), passages=[each.shown.text])
            each.relevance = self.inference.Rerank(request, timeout=_SECONDS).scores[0]
        likely = sorted(likely, key=weighing.logit, reverse=True)[:_READ]
        for each in likely:
            request = PassagesRequest(query=each.reworded(technical_only=True), passages=[each.shown.text])
            each.span = self.inference.FindSpans(request, timeout=_SECONDS).spans[0]
        return sorted(likely, key=weighing.logit, reverse=True)

    def _sentences(self, candidate: Candidate, alone: bool) -> Iterator[CitedText]:
        statements = quoted(candidate, most=2 if alone else 1)
        for statement in statements:
            cited = _cite(candidate.hit, statement)
            if len(statements) == 1:
                reword(self.models, self.inference, cited, candidate.question.text, candidate.headings.text)
            with suppress(Unsupported):
                check_quote(cited.text, cited.evidence.quote, candidate.hit.evidence.quote)
                yield cited


def _checked(text: str, documents: Sequence[str]) -> str:
    if len(text) > LONGEST_QUESTION or len(documents) > _MOST_DOCUMENTS:
        raise InvalidInput(
            "QUESTION_TOO_LONG",
            f"A question may have {LONGEST_QUESTION} characters, and name {_MOST_DOCUMENTS} documents.",
            "Ask one thing at a time.",
        )
    if not any(map(str.isalnum, text)):
        raise InvalidInput("EMPTY_QUESTION", "There is no question.", "Type one.")
    return " ".join(text.split())


def _naming(number: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(number)}(?![\w-])", re.IGNORECASE)


def _cite(hit: Hit, statement: Statement) -> CitedText:
    cited = CitedText(
        text=statement.text,
        evidence=hit.evidence,
        document_id=hit.document_id,
        status=hit.status,
        doubtful=hit.doubtful,
    )
    cited.evidence.quote = statement.quote
    return cited


def _nearest(read: Sequence[Candidate], hits: Sequence[Hit]) -> list[CitedText]:
    closest = read or candidates(read_question("", ()), hits[:_NEAREST])
    return [_cite(each.hit, quoted(each, most=1)[0]) for each in closest[:_NEAREST]]


def _close_enough(found: SearchResponse) -> list[Hit]:
    """The withheld passages that ranked among those which would have been read."""
    scores = [hit.score for hit in found.hits] or [0]
    floor = max(scores[_RERANKED - 1] if len(scores) >= _RERANKED else 0, scores[0] / 2)
    return [hit for hit in found.withheld if hit.score >= floor][:_NEAREST]
