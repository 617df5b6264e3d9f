"""Rules that a draft lacks, as an engineer fills them in on its page. The appliance checks them like any."""

import re
from contextlib import suppress
from typing import Annotated, Any

import tomli_w
from fastapi import Depends

from bundwall_services.gateway.console.visit import Fields

Tables = dict[str, dict[str, Any]]


def _added(rule: Fields, procedure: Fields, clause: Fields, quote: Fields, value: Fields) -> Tables:
    """A procedure is its number and its revision, with a bar between. A rule without a quote is left out."""
    tables: Tables = {}
    for name, source, place, words, stated in zip(rule, procedure, clause, quote, value, strict=False):
        if words.strip():
            document, _, revision = source.rpartition("|")
            tables[name] = {
                "document": document,
                "revision": revision,
                "clause": place.strip(" §"),
                "quote": words.replace("\r\n", "\n").strip(),
            } | ({"value": _typed(stated)} if stated.strip() else {})
    return tables


def _typed(stated: str) -> float | str:
    with suppress(ValueError):
        return float(stated.replace(",", "."))
    return stated.strip()


def with_added(toml: str, added: Tables) -> str:
    """Each rule goes at the end of the file, and its blank form in the comments is dropped."""
    for name, table in added.items():
        toml = re.sub(rf"# Not found: .*\n# \[{re.escape(name)}\]\n(?:# .*\n)*\n", "", toml)
        for key in reversed(name.split(".")):
            table = {key: table}
        toml += f"\n{tomli_w.dumps(table, multiline_strings=True)}"
    return toml


Added = Annotated[Tables, Depends(_added)]
