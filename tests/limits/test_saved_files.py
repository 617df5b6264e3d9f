"""Small files as editors and shells save them give the same result as clean ones."""

import io
import re
from pathlib import Path

import pytest

from bundwall.cli.backup import _passphrase
from bundwall.cli.typed_input import read_secret, read_text
from bundwall.errors import InvalidInput
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.export import check_export
from bundwall.proof.key_line import KeyLine
from bundwall.proof.merkle import Frontier
from bundwall.proof.packet import checkpoint_of
from bundwall.settings import load_settings
from bundwall_services.intake.reading import read_document
from bundwall_services.workflow.inspection.understanding import understand
from bundwall_services.workflow.inspection.understanding.figures import entry
from tests.proof.workshop import KEY_PEM, make_packet


@pytest.fixture(params=["utf-8", "utf-8-sig", "utf-16"])
def saved(request, tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text, encoding=request.param, newline="\r\n")
        return tmp_path / "file"

    return save


def test_settings_and_passwords(saved):
    assert load_settings(saved("# Größe\nmax_pages = 7\n")).max_pages == 7
    assert read_secret(saved("vier Wörter \n \n"), "", "") == "vier Wörter "
    assert _passphrase(saved("vier\u00a0Wo\u0308rter \n \n")) == "vier Wörter".encode()


def test_markdown_pasted_from_a_web_page(saved):
    clean, pasted = (read_document("a", saved(f"#{gap}Title\n").read_bytes()).pages for gap in " \u00a0")
    assert clean == pasted


def test_keys_checkpoints_and_exports(saved, tmp_path):
    line, record = (
        KeyLine.from_pem(saved(KEY_PEM.decode()).read_bytes()),
        checkpoint_of(make_packet(tmp_path)),
    )
    assert open_checkpoint(line, saved(f"{record.decode()}\n").read_bytes()) == open_checkpoint(line, record)
    (tree := Frontier()).add(b'{"index":0,"kind":"a"}')
    export = io.BytesIO(saved('{"index":0,"kind":"a"}\n').read_bytes())
    assert check_export(export, [Checkpoint(1, tree.root().hex(), "")]).entries == 1


def test_thicknesses_in_scientific_format():
    cells = ("8.66E+00", "1,27E+01", "2.80e-01")
    assert [entry(cell).figures[0].number for cell in cells] == [8.66, 12.7, 0.28]


def test_a_column_in_an_unknown_notation_is_asked_about():
    clean = (Path(__file__).parents[1] / "fuzz/seeds/report.csv").read_bytes()
    odd = read_document("report", re.sub(rb";(8,[56]\d);", rb";\1x10^0;", clean))
    assert not understand(read_document("report", clean)).review
    assert [item.key for item in understand(odd).review] == ["columns[4]"]
    assert not understand(odd, {"columns[4]": "ignore"}).review


def test_an_unknown_encoding_is_named_and_not_guessed(tmp_path):
    (tmp_path / "file").write_text("Is 50 µm enough?", encoding="cp1252")
    with pytest.raises(InvalidInput, match="not UTF-8"):
        read_text(tmp_path / "file")
