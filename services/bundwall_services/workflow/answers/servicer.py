"""The Answers RPCs."""

from collections.abc import Iterator

from prometheus_client import Counter

from bundwall.runtime import outbox
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import answers_pb2 as pb
from bundwall.v1 import answers_pb2_grpc
from bundwall_services.workflow.answers.answerer import Answerer
from bundwall_services.workflow.answers.conversations import Conversations
from bundwall_services.workflow.tasks.records import NEWEST

QUESTIONS = Counter("bundwall_questions", "Questions asked of the documents.", ["outcome"])


class AnswersServicer(answers_pb2_grpc.AnswersServicer):
    def __init__(self, store: Store, answerer: Answerer, conversations: Conversations) -> None:
        self._store = store
        self._answerer = answerer
        self._conversations = conversations

    def Ask(self, request: pb.AskRequest, context: object) -> Iterator[pb.AskEvent]:
        about = request.about
        earlier = self._conversations.last_question(request.conversation) if request.conversation else ""
        for event in self._answerer.stream(about.question, about.documents, about.collection, earlier):
            if event.HasField("answer"):
                event.answer.conversation = self._conversations.add(request.conversation, event.answer)
                self._record(event.answer)
            yield event

    def GetAnswer(self, request: pb.GetAnswerRequest, context: object) -> pb.Answer:
        answer = self._answerer.answer(request.question, request.documents, request.collection)
        self._record(answer)
        return answer

    def ListConversations(
        self, request: pb.ListConversationsRequest, context: object
    ) -> pb.ListConversationsResponse:
        before = page_position(request.page_token, NEWEST)
        found, last = self._conversations.page(before, page_size(request.page_size))
        return pb.ListConversationsResponse(
            conversations=found, next_page_token=page_token(last) if last else ""
        )

    def GetConversation(self, request: pb.ConversationRequest, context: object) -> pb.Conversation:
        return self._conversations.open(request.conversation)

    def RemoveConversation(self, request: pb.ConversationRequest, context: object) -> pb.Conversation:
        return self._conversations.remove(request.conversation)

    def _record(self, answer: pb.Answer) -> None:
        """It names no document, since an auditor may not be one of its readers."""
        outcome = "answered" if answer.sentences else "unconfirmed"
        QUESTIONS.labels(outcome).inc()
        with self._store.transaction() as db:
            outbox.record(db, "question.asked", outcome=outcome, conversation=answer.conversation)
