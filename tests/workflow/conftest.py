import pytest

from bundwall.sample import FOLDER


@pytest.fixture
def csv_report(tmp_path):
    """The CSV sample with some text replaced, for a line of its own so that no history applies."""

    def write(*changes, tag=None):
        text = (FOLDER / "reports" / "r07.csv").read_text(encoding="utf-8-sig")
        number = 1000 + sum(tmp_path.name.encode()) * 7 % 9000
        for old, new in [("10-D-7702-A1A", tag or f"10-D-{number}-A1A"), *changes]:
            assert old in text
            text = text.replace(old, new)
        (path := tmp_path / "report.csv").write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def draft(appliance):
    def start(report, *options, account="engineer"):
        return appliance.json("inspect", report, "--no-summary", *options, account=account)

    return start
