"""What each simulated person does during bench/load.py, and how often."""

from collections.abc import Callable
from random import Random

from bench._made_up import sentence
from bench._search_work import plant_questions
from bundwall.client import Client, Upload
from bundwall.errors import BundwallError
from bundwall.v1.answers_pb2 import GetAnswerRequest
from bundwall.v1.data_pb2 import DataQuestion
from bundwall.v1.documents_pb2 import DocumentRequest, ListDocumentsRequest
from bundwall.v1.search_pb2 import SearchRequest
from bundwall.v1.tasks_pb2 import ListTasksRequest
from tests.console.web import csv_report, signed_in
from tests.driver import Appliance

_QUESTIONS = [each["question"] for each in plant_questions()]
_DATA_QUESTIONS = ("What is the overall yield?", "yield by line", "reject rate per product")
_PAGES = ("/", "/documents", "/due", "/rulebook", "/sovereignty", "/data", "/search?query=corrosion+rate")
_PROCEDURES = ("TBR-INS-101", "TBR-INS-102", "TBR-MNT-201")
_PATIENCE_SECONDS = 120


class Person:
    """With an account, a connection and a console session of their own. A wrong result raises."""

    def __init__(self, appliance: Appliance, account: str, collection: str, table: str, seed: int) -> None:
        self.chance = Random(seed)
        self._client = Client.local(account, appliance.home)
        self._browser = signed_in(appliance, account)
        self._collection = collection
        self._table = table

    def leave(self) -> None:
        self._client.channel.close()
        self._browser.close()

    def search(self) -> None:
        query = self.chance.choice([self.chance.choice(_QUESTIONS), sentence(self.chance)])
        found = self._client.search.SearchPassages(SearchRequest(query=query))
        cautions = " ".join(found.cautions)
        assert found.hits or "No passage has the tag" in cautions, "a search found nothing"
        assert "words and tags alone" not in cautions, "a search went without its embedding"

    def page(self) -> None:
        self._browser.get(self.chance.choice(_PAGES)).raise_for_status()

    def list_documents(self) -> None:
        assert self._client.documents.ListDocuments(ListDocumentsRequest(page_size=50)).documents

    def open_document(self) -> None:
        request = DocumentRequest(name=self.chance.choice(_PROCEDURES))
        assert self._client.documents.GetDocument(request).clauses

    def list_tasks(self) -> None:
        self._client.tasks.ListTasks(ListTasksRequest(page_size=50))

    def ask(self) -> None:
        request = GetAnswerRequest(question=self.chance.choice(_QUESTIONS))
        self._client.answers.GetAnswer(request, timeout=_PATIENCE_SECONDS)

    def ask_data(self) -> None:
        request = DataQuestion(question=self.chance.choice(_DATA_QUESTIONS), table=self._table)
        assert self._client.plant_data.GetDataAnswer(request, timeout=_PATIENCE_SECONDS).rows

    def inspect(self) -> None:
        report = Upload("report.csv", csv_report(f"10-D-{self.chance.randint(3000, 3999)}-A1A"))
        started = self._client.start_inspection(report, collection=self._collection, skip_summary=True)
        if (task := self._client.follow(started.id)).state not in ("approval", "review"):
            raise BundwallError("TASK_FAILED", f"The task ended as {task.state}.")


# Of a hundred actions.
SHARES: dict[Callable[[Person], None], int] = {
    Person.search: 45,
    Person.page: 22,
    Person.list_tasks: 10,
    Person.list_documents: 7,
    Person.open_document: 7,
    Person.ask: 4,
    Person.ask_data: 3,
    Person.inspect: 2,
}
