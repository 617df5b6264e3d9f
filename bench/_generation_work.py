"""The prompts of the generation benchmark. No two begin alike, so no cache answers for an engine."""

import re
import textwrap

import docx

from bundwall.sample import FOLDER
from bundwall_services.inference.engine import Message, Prompt

REPLY_TOKENS = 100
_REPAIRS = next(FOLDER.glob("procedures/*MNT-201*")).read_text(encoding="utf-8")
_VESSELS = docx.Document(str(next(FOLDER.glob("procedures/*INS-102*")))).paragraphs
_CLAUSES = " ".join(re.findall(r"^\*\*\d\.\d [^*]+\*\* (.+)", _REPAIRS, re.MULTILINE))
_BESIDE = textwrap.shorten(" ".join(each.text for each in _VESSELS if len(each.text) > 100), 1150)
_TEXT = f"Background: {_BESIDE}\n\nProcedure: {_CLAUSES}"
_TOPICS = ("pipes corrode", "a refinery separates crude oil", "a pump works", "welds are inspected")


def cited_answer(number: int) -> Prompt:
    """About 800 tokens of a procedure in, and 100 of them out."""
    system = f"Request {number}. You quote plant procedures word for word, and add nothing."
    start = ("Equipment removed from", "Welding shall follow", "After a disposition")[number % 3]
    question = f'{_TEXT}\n\nCopy the procedure exactly, from the words "{start}" to its end.'
    messages = [Message("system", system), Message("user", question)]
    return Prompt(messages, REPLY_TOKENS, quoting=True, opening=start)


def free_text(number: int) -> Prompt:
    system = f"Request {number}. You write long, detailed explanations."
    question = f"Explain in 500 words how {_TOPICS[number % len(_TOPICS)]}."
    return Prompt([Message("system", system), Message("user", question)], REPLY_TOKENS)
