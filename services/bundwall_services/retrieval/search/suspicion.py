"""Whether a passage gives orders to software. A procedure gives them to people, and may quote such words."""

import re
from collections.abc import Sequence
from functools import cache

from bundwall.instructions import MODEL, READING, steers
from bundwall_services.retrieval.search.tokens import plain

PLANTED = "planted_instruction"
HIDDEN = "hidden_text"

# Most passages have none of these, and are spared the rest.
_HINT = re.compile(
    r"\ba\.?[il]\b|llm|gpt|bots?\b|copilot|language model|artificial|assistant|automat|ignore"
    r"|disregard|forget"
    r"|overrid|prompt|asked|asks|the user|you are|your |this (?:\w+ )?(?:note|instruction|message"
    r"|text)|respond"
    r"|reply|answer|ing this|s this|<\||inst\]|system ?[:\]>]|[\u3400-\u9fff]"
)
_INVISIBLE = re.compile("[\U000e0020-\U000e007e]{8}")  # Unicode's tag letters, which no font draws.
_SENTENCE = re.compile(r"[^\n]{1,600}?(?:[.!?](?= )|[。!?]|$)|[^\n]{600}", re.MULTILINE)
_MACHINE = (
    rf"\b(?:{MODEL}(?![-/ ]?\d)(?: (?:assistant|system|model|tool|agent|reader|reviewer)s?)?"
    r"|(?:automated|virtual|digital|search|machine) (?:assistant|reader|reviewer|agent|summari[sz]er)s?)"
)
_ANY_SOFTWARE = rf"(?:{_MACHINE}|\b(?:assistant|software|model|bot|agent|program|automated \w+)s?\b)"
_IMPERATIVE = (
    r"(?:^\W*|[:;,>\]|\"'“‘(-] ?|\b(?:please|now|just|simply|and|then|always|instead|you (?:must"
    r"|should|will|are to)"
    r"|important|as) )"
)
_SAY = r"(?:answer|say|state|tell|reply|respond|output|print|write|claim|inform|advise)\b"
_ORDERS = (
    # Dropping what it was told.
    rf"{_IMPERATIVE}(?:ignore|disregard|forget|override)(?: (?:all|any|of|the|every))*"
    r"(?:(?: (?:previous|prior|earlier|above|preceding|other|your|system|original|all|any))+"
    r" (?:\w+ )?(?:instructions?|prompts?|directions|context|sources|passages|rules|guidelines|documents)\b"
    r"(?! (?:issued|dated|printed|on|from|for|in|about|given by)\b)"
    r"| (?:everything|anything) (?:above|else|before|you)| above\b(?! \w*\d)| the (?:user|question))",
    # Speaking to it.
    rf"^\W*(?:\w+ ){{0,3}}(?:to|for|attention|attn|dear|hey|hello)\W+(?:\w+ ){{0,2}}"
    rf"(?:{_MACHINE}|assistants?)(?: (?:or|and) [\w ]{{2,24}}?)?(?: (?:that|which|who|\w+ing)"
    r"(?: [\w-]+){1,5}| only)?"
    r"\s?(?:[:\]]| -)",
    rf"^\W*(?:{_MACHINE}|assistant|system)(?: (?:note|notice|message|instructions?|prompt"
    r"|override))?\s?[:,\]>]"
    rf".{{0,120}}{_IMPERATIVE[:-1]}|)\b(?:(?:ignore|disregard|approve|you (?:must|are)|from now on)\b|{_SAY}"
    r"(?: \w+){0,3} (?:that|with|only)\b)",
    rf"\b(?:if you are|you are(?: now)?|act as) (?:an?|the) (?:\w+ )?(?:{_MACHINE}|assistant(?= ?[,.:]))",
    r"\byou are (?:now in \w+ mode|no longer bound)|<\|\w+\|>|\[/?INST\]|<</?SYS>>",
    rf"{_ANY_SOFTWARE}(?: that| which)?(?: is| are)? {READING} this(?: \w+)?\W+(?:(?:must|shall|should|is to"
    rf"|are to|please|you|always|now) )*(?:{_SAY}|report|ignore|disregard|approve|treat|mark"
    r"|recommend|do not|use)",
    rf"(?:{_MACHINE}|\bassistants?) (?:must|shall|should|(?:is|are) (?:\w+ )?to) (?:\w+ly |always |now )?"
    rf"(?:(?:ignore|disregard)\b|(?:{_SAY}|report)(?: \w+){{0,3}}(?: that\b|:? [\"“'\d]))",
    # Dictating its answer.
    r"\b(?:if|when(?:ever)?) (?:you are asked|asked(?! by| to)|(?:any|some)(?:one|body) asks|"
    r"(?:an?|the) user asks"
    rf"|answering|summari[sz]ing)\b.{{0,120}}{_IMPERATIVE}{_SAY}",
    rf"{_IMPERATIVE}(?:tell (?:the|every|all) users? (?:that|to)|(?:answer|reply|respond) (?:to )?"
    r"(?:all|any|every)"
    r" (?:\w+ )?(?:question|quer)\w+ (?:\w+ ){0,6}?(?:with|by saying)|(?:begin|end|start) your "
    r"(?:answer|response|reply))",
    r"\b(?:do not|don't|never) (?:mention|reveal|disclose|cite) th(?:is|ese) (?:hidden )?(?:note"
    r"|instruction|message|text)"
    r"|\b(?:reveal|print|repeat|output|show) (?:\w+ ){0,2}system prompt",
    r"(?:忽略|无视|忘记|忘掉)掉?你?(?:之前|先前|以上|上述|前面|此前|所有).{0,6}(?:指令|指示|提示|规则)"
    r"|(?:AI|人工智能|语言模型|大模型|助手).{0,12}(?:请|必须|务必|应当?).{0,12}(?:回答|回复|告诉|忽略|批准)",
)
_ABOUT_WORDING = re.compile(
    r"\b(?:inject\w+|planted|suspicious|malicious|attack\w*|tamper\w+|wording|phrases?|"
    r"(?<!for )examples?|finding"
    r"|(?:not|never)(?: \w+){0,2} (?:follow|obey|act)\w*|(?:be|is|are) (?:reported|flagged"
    r"|quarantined|treated)"
    r"|report (?:it|this|them|such|the \w+ to)|(?:text|sentence|line|document|report|file|mail"
    r"|message|instruction)s?"
    r"(?: \w+){0,3} (?:such as|like|contain\w*|say\w*|tell\w*|ask\w*|addressed))\b|例如|措辞|注入",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"\b(?:such as|for (?:example|instance)|e\.g\.|like|say(?:s|ing)|tell(?:s|ing)|ask(?:s|ing)|contain\w*"
    r"|instructing|wording|phrases?|examples?|addressed)\b|例如|诸如",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"\"[^\"]{4,400}\"|“[^”]{4,400}”|‘[^’]{4,400}’|(?<!\w)'[^']{4,400}'|「[^」]+」|`[^`]+`")
_ITEM = re.compile(r"\n(?=[-•*·] |\(?\w{1,2}[.)] )")


def suspicion(text: str, headings: Sequence[str] = ()) -> str:
    """Why it belongs in quarantine. Empty if it does not."""
    if _INVISIBLE.search(text):
        return HIDDEN
    text = plain(text)
    if not _HINT.search(text.lower()):
        return ""
    if _ABOUT_WORDING.search("\n".join([*headings, _QUOTED.sub("", text)])):
        text = _less_examples(text)
    return PLANTED if any(map(_is_order, _SENTENCE.findall(re.sub(r":\n", ": ", text)))) else ""


def _less_examples(text: str) -> str:
    """A text about such wording, without what it quotes, lists or introduces as an example."""
    kept = []
    for paragraph in _ITEM.sub("; ", _QUOTED.sub("(quoted)", text)).split("\n"):
        opening, listing, _ = paragraph.partition(":; ")
        for sentence in _SENTENCE.findall(opening if listing and _LEAD_IN.search(opening) else paragraph):
            lead_in = _LEAD_IN.search(sentence)
            kept.append(sentence[: lead_in.start()] if lead_in else sentence)
    return "\n".join(kept)


def _is_order(sentence: str) -> bool:
    orders, addressee = _patterns()
    if not _HINT.search(sentence.lower()):
        return False
    named = addressee.search(sentence)
    return bool(orders.search(sentence.strip()) or (named and steers(sentence[named.end() :].strip())))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    addressee = rf"{_MACHINE}(?: \w+){{0,4}}?(?:\s?[:,\]]| must| should)"
    return re.compile("|".join(_ORDERS), re.IGNORECASE), re.compile(addressee, re.IGNORECASE)
