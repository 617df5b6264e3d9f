"""Answers: the data first, then the documents. Each snapshot is kept as it was shown."""

import secrets
from collections.abc import Callable
from datetime import datetime

from prometheus_client import Counter

from bundwall.errors import BundwallError, Denied, InvalidInput, NotFound
from bundwall.records import salted, sha256, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.data_pb2 import DataToolRequest
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.data import fixed_tools, manuals
from bundwall_services.workflow.data.asking.question import split_off_documents, understand
from bundwall_services.workflow.data.catalogue import Entry, named
from bundwall_services.workflow.data.change import Run, look_into
from bundwall_services.workflow.data.findings import in_words, set_rows
from bundwall_services.workflow.data.query import Query, Unclear
from bundwall_services.workflow.data.schema import Table

ANSWERS = Counter("bundwall_data_answers", "Questions and fixed tools over plant data.", ["outcome"])
LONGEST_QUESTION = 500
_MOST_SOURCES = 20


class Analyst:
    def __init__(
        self,
        store: Store,
        access: Access,
        entries: Callable[[], list[Entry]],
        run: Run,
        search: manuals.Search,
    ) -> None:
        self._store, self._access, self._run, self._search = store, access, run, search
        self.entries = entries

    def ask(self, question: str, table_name: str = "") -> DataAnswer:
        if not 0 < len(question.strip()) <= LONGEST_QUESTION:
            raise InvalidInput(
                "BAD_QUESTION", f"A question has 1 to {LONGEST_QUESTION} characters.", "Ask one thing."
            )
        entries = self.entries()
        among = [named(entries, table_name)] if table_name else entries
        for_tables, topic = split_off_documents(question)
        answer, used, terms = DataAnswer(question=question), list[Table](), list[str]()
        try:
            table, query = understand(
                for_tables, [each.vocabulary for each in among], datetime.now().astimezone()
            )
            used = [table]
            terms = manuals.terms_of(answer, query, table, [])
            grown = self._calculate(answer, query, used, entries)
            terms = manuals.terms_of(answer, query, table, grown)
        except Unclear as doubt:
            answer.asks = str(doubt)
        except BundwallError as error:
            if topic is None or isinstance(error, Denied):
                raise
            answer.missing.append(f"The figures could not be had. {error}")
        if topic is not None:
            try:
                manuals.retrieve(
                    answer,
                    [topic] * bool(topic) + terms
                    or [for_tables.strip()] * bool(answer.asks and for_tables.strip()),
                    self._search,
                )
            except BundwallError as error:
                answer.missing.append(f"The documents could not be searched. {error}")
        return self._kept(answer, used)

    def use_tool(self, request: DataToolRequest) -> DataAnswer:
        entries, answer, used = self.entries(), DataAnswer(), list[Table]()
        try:
            table, query = fixed_tools.choose(
                request, [named(entries, request.table)] if request.table else entries
            )
            used = [table]
            self._calculate(answer, query, used, entries)
            answer.question = f"{request.tool.capitalize()} of {table.name}"
        except Unclear as doubt:
            answer.asks = str(doubt)
        return self._kept(answer, used)

    def snapshot(self, answer_id: str) -> DataAnswer:
        stored = self._store.value(
            "SELECT answer FROM data_answers WHERE id = ? AND owner = ?", answer_id, current_call().user
        )
        answer = DataAnswer.FromString(stored or b"")
        scopes = [Resource(name="tables/", collection=name) for name in answer.collections]
        if not stored or not all(self._access.allowed("read", scopes)):
            raise NotFound(
                "NO_SUCH_ANSWER", f"You have no answer {answer_id[:40]} that you may still see.", "Ask again."
            )
        return answer

    def _calculate(
        self, answer: DataAnswer, query: Query, used: list[Table], entries: list[Entry]
    ) -> list[str]:
        """Gives the defects that grew, if it looked for any. `used` gains the further tables that it read."""
        table = used[0]
        answer.understood, answer.query = in_words(query, table), query.model_dump_json(exclude_defaults=True)
        if query.tool != "change":
            set_rows(answer, query, table, self._run(query, table))
            return []
        grown, further = look_into(answer, query, table, [each.table for each in entries], self._run)
        used += [each for each in further if each is not table]
        return grown

    def _kept(self, answer: DataAnswer, used: list[Table]) -> DataAnswer:
        ANSWERS.labels("asked_back" if answer.asks else "answered").inc()
        if answer.asks:
            return answer
        for table in used:
            answer.collections.extend([table.collection, *table.drawn_from])
            for batch in table.batches[-_MOST_SOURCES:]:
                answer.sources.add(
                    document=batch.file, sha256=batch.sha256, quote=f"{batch.rows:,} rows in {table.name}"
                )
            if earlier := table.batches[:-_MOST_SOURCES]:
                hashes = sha256(" ".join(batch.sha256 for batch in earlier).encode())
                answer.sources.add(document=f"{len(earlier):,} earlier files of {table.name}", sha256=hashes)
        answer.collections[:] = sorted(set(answer.collections))
        answer.id, answer.created = secrets.token_hex(6), timestamp()
        content, tables = answer.SerializeToString(), " ".join(table.id for table in used)
        with self._store.transaction() as db:
            db.execute(
                "INSERT INTO data_answers VALUES (?, ?, ?, ?)",
                (answer.id, current_call().user, tables, content),
            )
            outbox.record(
                db,
                "data.answered",
                answer=answer.id,
                snapshot=salted(used[0].salt or answer.id, sha256(content)),
            )
        return answer
