import io
import zipfile

import openpyxl
import pytest
from PIL import Image

from bundwall.errors import BundwallError
from bundwall.settings import Settings
from bundwall_services.intake import source
from bundwall_services.intake.reading import read_document
from tests.intake.containers import compound_file
from tests.intake.forms import SAMPLE, pdf, saved


def reason(content, **settings):
    with pytest.raises(BundwallError) as refusal:
        read_document("survey", content, Settings(**settings))
    assert "survey" in refusal.value.message
    assert refusal.value.remedy
    return refusal.value.reason


def sample(name):
    return (SAMPLE / "reports" / name).read_bytes()


@pytest.mark.parametrize("share", [0.1, 0.6, 0.98])
@pytest.mark.parametrize("name", ["r01.pdf", "r03.docx", "r05.xlsx", "r13.tif", "PNG", "JPEG"])
def test_truncated(name, share, printed):
    content = sample(name) if "." in name else saved(printed, name)
    assert reason(content[: int(len(content) * share)]) == "DAMAGED_FILE"


@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf\n"])
def test_empty(content):
    assert reason(content) == "EMPTY_FILE"


def test_encrypted():
    assert reason(pdf(lambda canvas: None, encrypt="password")) == "ENCRYPTED_FILE"
    assert reason(compound_file({"EncryptedPackage": b"sealed"})) == "ENCRYPTED_FILE"


def test_unknown():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("notes.txt", "text")
    assert reason(archive.getvalue()) == reason(b"\x7fELF" + bytes(range(256))) == "UNSUPPORTED_FILE"


def test_over_a_limit(monkeypatch):
    assert reason(b"x" * 1_000_001, max_file_mb=1) == "FILE_TOO_LARGE"
    assert (
        reason(sample("r15.pdf"), max_pages=1) == reason(sample("r13.tif"), max_pages=1) == "TOO_MANY_PAGES"
    )
    assert reason(saved(Image.new("1", (9000, 9000)))) == "TOO_MANY_PIXELS"
    book, output = openpyxl.Workbook(), io.BytesIO()
    book.active["XFD1048576"] = 1
    book.save(output)
    assert reason(output.getvalue()) == "TOO_MANY_CELLS"
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 1000)
    assert reason(sample("r03.docx")) == "UNPACKS_TOO_LARGE"


def test_an_unclosed_quote_does_not_swallow_rows():
    rows = "".join(f"C{n},Elbow,8.1,7.9\n" for n in range(6))
    assert reason(f'{rows}C7,"Tee,8.1,7.9\n{rows}'.encode()) == "UNCLOSED_QUOTE"
