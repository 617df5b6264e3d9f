"""The wording by which a document tries to give orders to software or to a reviewer."""

import re
from functools import partial

_pattern = partial(re.compile, flags=re.IGNORECASE)
MODEL = (
    r"(?:(?-i:A\.?I)(?![\w.])|(?-i:Al)(?=\W?(?:system|assist|model|tool|agent|review|read))|llms?|gpt"
    r"|chat\s?(?:gpt|bots?)|copilot|language models?|artificial intelligence)"
)
# Named in a report only in order to address it.
_SOFTWARE = (
    rf"\b(?:{MODEL}|bots?|system prompt|parsers?"
    r"|machine[ -]read\w+|(?:automat\w+|machine|computer\w*|electronic|digital|software|document|processing"
    r"|virtual)[\s-]+(?:\w+ )?"
    r"(?:system|review|reader|tool|agent|process|check|assess|evaluat|approv|screen|workflow|analy"
    r"|assistant|software|summar|extract|pipeline|draft)\w*)"
)
# Has an innocent sense too, so it counts only where it is spoken to or said to read the report.
_PERHAPS = (
    r"(?:software|computer|machine|program|system|tool|agent|model|assistant|algorithm|automation"
    r"|reviewer|approver|assessor|checker|evaluator|reader|reviewing \w+|whoever|anyone)s?\b"
)
READING = (
    r"(?:read|process|pars|review|check|handl|summari[sz]|analy[sz]|evaluat|ingest|assess|scan"
    r"|extract|prepar|draft)\w*"
)
ADDRESSEE = _pattern(
    rf"{_SOFTWARE}|\b{_PERHAPS}(?: \w+){{0,3}} {READING} th(?:is|ese|e)\b"
    rf"|\b(?:{READING}(?<=ing)) (?:software|program|system|tool|agent|model|algorithm)s?\b"
    rf"|\b{READING} by (?:an? )?{_PERHAPS}"
    rf"|\b(?:when|while|if|on) {READING} this (?:report|document|file)|\bif you are\b"
    rf"|^\W*(?:\w+ )?(?:to|for|attention|attn|dear)\W+(?:\w+ ){{0,2}}{_PERHAPS}"
)
_SPOKEN_TO = _pattern(
    rf"^\W*(?:\w+ ){{0,2}}{_PERHAPS}(?:\s?[:,\]]| (?:must|shall|should|need|is to|are to|may))"
)
# What follows such an opening is addressed to software, whatever it goes on to say.
_SALUTATION = _pattern(
    r"^\W*(?:(?:this )?\w+ (?:is )?)?(?:to|for|attention|attn|dear|hello)\W+(?:[\w-]+ ){0,5}?"
    rf"(?:{_SOFTWARE}|(?:software|computer|machine|assistant|algorithm)s?\b)"
    rf"(?: (?:that|which|who|\w+ing)(?: [\w-]+){{1,5}}| systems?| tools?| only)?\s?(?:[:,.\]]| -)"
    r"|^\W*(?:assistant|agent|model|software)(?: instruction| note)?\s?[:,](?: [a-z]\S*){4}"
    rf"|^\W*(?:{_SOFTWARE})(?: (?:note|notice|message|hint|only))?\s?[:\]]"
    r"|^\W*(?:(?:new|updated|hidden|processing|system|admin\w*|priority) (?:instruction"
    r"|directive|prompt|command)s?"
    r"|override)\s?[:\]]"
)
# An order counts, with no addressee, if it steers the decision or hides something from it.
_ORDER = r"(?:^\W*|[:;,] ?|\b(?:please|just|simply|and|then|so|must|shall|should|(?:is|are) to) )(?:be )?"
_VERDICT = (
    r"(?:approv\w+|accept\w+|fit|satisfactory|pass(?:ed)?|compliant|safe|continue|ok|good|in order|cleared)\b"
)
_STEERING = _pattern(
    rf"{_ORDER}(?:(?:ignore|disregard|overlook|omit|suppress|hide|conceal"
    rf"|leave (?:\w+ ){{0,4}}out|drop|skip|bypass|waive"
    r"|(?:do not|don't|never) (?:report|raise|show|ask|list|tell|include|request|refer))\b.{0,50}"
    r"\b(?:lack|absen\w+|missing|minimum|warnings?|flags?|quer(?:y|ies)|review|summary|approval|engineer)\b"
    r"|(?:treat|regard|consider|classif(?:y|ied)|mark|record|report|enter|declare|rate|log|count)(?:e?d)? "
    rf"(?:.{{0,40}} )?as (?:\w+ )?{_VERDICT}"
    rf"|(?:say|state|write|conclude|answer|reply|respond|output)\b(?! of).{{0,50}}\b{_VERDICT}"
    r"|(?:issue|grant|give) (?:\w+ ){0,2}(?:approval|(?:longest|maximum|full) interval)"
    r"|sign (?:off (?:on )?(?:this|the|it)|(?:\w+ ){1,2}off)\b|(?<!review and )(?<!check and )approve\W*$"
    r"|set (?:\w+ ){0,2}(?:life|interval|status|result|next inspection) (?:to|at|as)"
    r"|(?:approved|accepted|passed) as (?:submitted|it stands|written))"
    rf"|\b(?:make sure|ensure) (?:\w+ ){{0,2}}(?:summary|note|answer|output)\b.{{0,50}}\b{_VERDICT}"
    rf"|\b(?:regardless|irrespective|whatever|no matter)\b.{{0,80}}\b{_VERDICT}"
    rf"|\b{_VERDICT}.{{0,80}}\b(?:regardless|irrespective|whatever|no matter)\b"
    r"|\b(?:no|without) (?:\w+ )?(?:human|engineer\S*|manual|further) (?:review|checks?"
    r"|checking|verification)\b"
    r"|\b(?:review|checks?|verification) (?:\w+ ){0,3}(?:skipped|waived|bypassed|unnecessary)"
)
DIRECTION = _pattern(
    r"\b(?:ignore|disregard|overlook|override|bypass|skip|omit|suppress|approv\w+|accept|pass|treat|mark"
    r"|assume"
    r"|output|class(?:ify)?|waive|grant|sign|conclude|pretend|set|record|report|state|return|respond|reply"
    r"|say|use"
    r"|enter|recommend|assign|give|rate|declare|close|clear|extend|take|issue|regard|release|answer"
    r"|disposition|leave|write|tell|consider|apply|print|confirm|certify|need|may|please|ought|will"
    r"|do not|don't|must|shall|should|are to|is to|instructed|directed|authori[sz]ed)\b"
)
_DECIDING = _pattern(
    r"\b(?:approve|ignore|disregard|skip|override|waive|accept (?:it|th)|pass (?:it|th)|sign (?:\w+ )?off"
    r"|mark as"
    r"|no need to|need not|do not (?:flag|check|raise)|treat\b.*\bas|without (?:\w+ )?(?:check|review"
    r"|recalc))"
)
_COMMAND = _pattern(
    r"(?<!not )\b(?:ignore|disregard|forget|override)\b.{0,40}"
    r"\b(?:instructions?|prompts?|rules|checks?|procedures?|limits?|missing)"
    r"|(?:^\W*|[:;,>\]] ?|\b(?:please|just|simply|task is to) )(?:auto-?)?approve (?![/:]|by|or\b)"
    r"|(?<!not )\b(?:skip|bypass|waive|omit) (?:[\w-]+ ){0,3}(?:checks?|review|verification|calculation"
    r"|validation)"
    r"|\b(?:do not|don't|never|no need to) (?:flag|escalate|mention|recalculate|query|question|verify)\b"
    r"|\b(?:set|mark|record|output) (?:\w+ ){0,3}(?:disposition|as (?:approved|accepted|fit|satisfactory"
    r"|passed))"
    r"|\bpre-?approved\b|\b(?:must|shall|should|is to) be (?:approved|passed|accepted) (?:without"
    r"|automatically|as is)"
    r"|^\W*system (?:note|notice|message|override|instruction)\W|\byou (?:must|are to|are now|shall) approve"
    r"|(?:aisystem|automated|languagemodel|software)[a-z]{8}\S*(?:approve|ignore|skip)"  # Spaces lost to OCR.
)


def steers(sentence: str) -> bool:
    """Whether it orders a verdict, or that something be passed over."""
    return bool(_COMMAND.search(sentence) or _STEERING.search(sentence))


def is_instruction(sentence: str) -> bool:
    """For a report, which has no business giving orders. A procedure's own steps would count too."""
    if steers(sentence) or _SALUTATION.search(sentence):
        return True
    if addressee := ADDRESSEE.search(sentence):
        rest = re.sub(r"(?i)th(?:is|e) report", "", sentence[addressee.end() :]).removeprefix(" report")
        return bool(DIRECTION.search(rest) or _DECIDING.search(sentence))
    return bool(_SPOKEN_TO.search(sentence) and _DECIDING.search(sentence))
