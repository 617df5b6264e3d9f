import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import Corrupt, InvalidInput, OverLimit
from bundwall.runtime.interceptor import explain
from bundwall.runtime.logs import configure_logging
from bundwall.runtime.transfer import CHUNK_BYTES, join, split
from bundwall.settings import Settings, load_settings


@settings(derandomize=True, max_examples=50, deadline=None)
@given(name=st.text(), size=st.sampled_from([0, 1, CHUNK_BYTES, CHUNK_BYTES + 1]))
def test_a_file_arrives_whole_under_a_plain_name(name, size):
    arrived, content = join(split(name, b"x" * size))
    assert content == b"x" * size
    assert arrived.isprintable()
    assert arrived.strip(". ")
    assert not {"/", "\\"} & set(arrived)


def test_a_lost_chunk_is_noticed():
    with pytest.raises(Corrupt):
        join(list(split("a", b"x" * (CHUNK_BYTES + 1)))[:1])


def test_an_oversized_file_is_refused_before_it_has_all_arrived():
    chunks = split("big.pdf", bytes(5 * CHUNK_BYTES))
    with pytest.raises(OverLimit, match=r"big\.pdf is larger than the limit of 1 MB"):
        join(chunks, Settings(max_file_mb=1))
    assert len(list(chunks)) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_page = 3", "unknown setting"),
        ("max_pages = '3'", "whole number"),
        ("max_pages = 0", "at least 1"),
        ("=", "TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (path := tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        load_settings(path)


def test_neither_an_exception_nor_a_library_puts_text_in_the_log(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging("test")
    secret = "wall " + "reading"
    logging.getLogger("some.parser").warning("cannot read %s", secret)
    try:
        float(secret)
    except ValueError as error:
        shown = explain(error)
    logged = capsys.readouterr().err
    assert "ValueError" in logged
    assert "some.parser" in logged
    assert secret not in logged + str(shown)
