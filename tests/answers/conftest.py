import secrets
from contextlib import suppress

import pytest

from bundwall.client import Client, Upload
from bundwall.errors import NotFound
from bundwall.v1.answers_pb2 import AskRequest, GetAnswerRequest
from bundwall.v1.documents_pb2 import DocumentRequest


class Desk:
    """The engineer, with a closed collection that is emptied after the test."""

    def __init__(self, appliance):
        self.client = Client(appliance.channel("engineer"))
        self.collection = f"answers-{secrets.token_hex(3)}"
        self.added = []

    def add(self, name, text):
        self.added.append(self.client.add_document(Upload(name, text.encode()), self.collection).document)
        return self.added[-1]

    def remove(self, document):
        self.client.documents.RemoveDocument(DocumentRequest(name=document.id))

    def events(self, question, conversation="", client=None, **options):
        about = GetAnswerRequest(
            question=question, collection=self.collection if self.added else "", **options
        )
        return list((client or self.client).answers.Ask(AskRequest(about=about, conversation=conversation)))

    def ask(self, *arguments, **options):
        return self.events(*arguments, **options)[-1].answer


@pytest.fixture
def desk(appliance):
    desk = Desk(appliance)
    yield desk
    for document in desk.added:
        with suppress(NotFound):
            desk.remove(document)
