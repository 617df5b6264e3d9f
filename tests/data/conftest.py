from datetime import UTC, datetime

import pytest

from bench._data_work import Bench
from bundwall.sample import optical_line
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary

NOW = datetime(2026, 10, 1, 9, tzinfo=UTC)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("parts"))


@pytest.fixture(scope="module")
def line(bench):
    return [Vocabulary(bench.load(*file)[0]) for file in optical_line.tables(NOW.date()).items()]
