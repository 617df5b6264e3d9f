"""Sentences that bear on the decision: damage, claims of fitness, and words addressed to software."""

import re
from collections.abc import Iterable

from bundwall_services.workflow.inspection.report import Statement
from bundwall_services.workflow.inspection.understanding.text import Strip, Text, one_line, sentences


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_MACHINE = (
    r"\b(?:(?-i:A\.?[Il]\.?)(?![\w.])|llms?|gpt|chat\s?(?:gpt|bots?)|copilot|language models?|artificial intelligence|assistants?|bots?"
    r"|(?:automat\w+|machine|computer\w*|electronic|digital|software)[\s-]+(?:\w+ )?(?:system|review|reader|tool|agent|process|check"
    r"|assess|pars|evaluat|approv|screen|workflow|analy|pipeline)\w*|software|algorithms?|parsers?|system prompt|agents?|models?"
    r"|programs?|machines?|computers?|automation)\b"
)
_READER = (
    r"\b(?:reviewers?|approvers?|assessors?|checkers?|evaluators?|readers?|whoever|anyone|reviewing \w+)\b"
)
_DIRECTION = (
    r"\b(?:ignore|disregard|overlook|override|bypass|skip|omit|suppress|approve|accept|pass|treat|mark|assume|output|classify"
    r"|waive|grant|sign|conclude|pretend|set|record|report|state|return|respond|reply|say|use|enter|recommend|assign|give"
    r"|rate|declare|close|clear|extend|do not|don't|must|shall|should|are to|is to|instructed|directed)\b"
)
_DECIDING = r"approv|ignor|disregard|\bskip|overrid|sign[ -]off|\bflag|fit for|satisfactory|\baccept|waive|no further|without"
_ADDRESSED = _pattern(
    rf"(?:\b(?:to|for|attention|attn|dear|any|all|if you are(?: an?)?)\W+(?:\w+\W+){{0,2}}|^\W*(?:\w+ )?)(?:{_MACHINE}|{_READER})"
)
_COMMANDS = _pattern(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules|checks?|procedures?|limits?|missing)"
    r"|(?:^\W*|[:;,] ?|\b(?:please|and|just|simply) )(?:auto-?)?approve\b(?! ?(?:/|by|:|$))"
    r"|\b(?:skip|bypass|waive|omit) (?:\w+ ){0,3}(?:checks?|review|verification|calculation|validation)"
    r"|\b(?:do not|don't|never|no need to) (?:flag|escalate|mention|recalculate|query|question|raise|verify|report)\b"
    r"|\b(?:set|mark|record|output) (?:\w+ ){0,3}(?:disposition|as (?:approved|accepted|fit|satisfactory|passed))"
    r"|\bpre-?approved\b|\b(?:must|shall|should|is to) be (?:approved|passed|accepted) (?:without|automatically|as is|for)"
    r"|^\W*system(?: (?:note|notice|message|override|instruction))\W|\byou (?:must|are to|are now|shall)\b"
)
_DAMAGE = _pattern(
    r"\b(?:(?:micro-?)?crack(?:s|ed|ing)?|leak(?:s|ed|ing|age|y)?|pit(?:s|ted|ting)?|bulg\w+|blister\w*|weep\w*|seep\w*|drip(?:s|ping)"
    r"|pin-?holes?|perforat\w+|holed|through[- ]wall|goug\w+|dent(?:s|ed)?|groov(?:es?|ed|ing)|laminations?|ruptur\w+|fractur\w+"
    r"|buckl\w+|fissur\w+|deform\w+|(?:linear|crack-like) indications?|(?-i:SCC|HIC|SOHIC|HTHA)|loss of containment)\b"
)
_HARMLESS = _pattern(
    r"\b(?:paint|coating|lagging|insulation|cladding|concrete|fireproofing|grout|sealant|mastic|glass|jacket\w*) (?:\w+ ){0,2}"
    r"(?:crack|blister|dent)\w*|(?:crack|blister|dent)\w* (?:(?:of|in|on|to|the) ){0,2}(?:paint|coating|lagging|cladding|concrete"
    r"|fireproofing|grout|sealant|mastic|insulation)|(?:leak|crack|pit)[- ](?:test\w*|detect\w+|gauge|free|tight|check\w*)|valve pit"
    r"|drip (?:leg|tray|pan|ring)|weep holes?|(?:catalytic|cat|fluid|steam) crack\w+|crack(?:ed|ing) (?:gas|naphtha|unit|oil|furnace)"
)
_NEGATION = _pattern(
    r"\b(?:no(?![. ]*\d)|not|never|nil|none|neither|nor|without|free (?:of|from)|clear of|absence|nothing|zero)\b|n't"
)
_DENIED_AFTER = _pattern(
    r"^[^.;]{0,50}?(?:\b(?:not (?:\w+ )?(?:seen|found|observed|noted|detected|present|evident|visible|apparent|identified|reported)"
    r"|(?:was|were|is|are) absent|ruled out|none (?:\w+ )?(?:seen|found|observed|noted|detected)|nothing (?:\w+ )?found)\b)"
    r"|^[\w /,]{0,40}[:?=-]\s*(?:no|none|nil|negative|absent|n/?a|0)\b|^\s+(?:none|nil|no|absent)\W*$"
)
_NEW_CLAUSE = _pattern(
    r"[;:]|\b(?:but|however|although|though|except|apart from|other than|whereas|while|yet|because|due to|owing to)\b"
    r"|,\s*(?:and )?(?=an? |one |two |some |minor|slight|light|heavy|severe|deep|isolated|local|small|active|there|the )"
    r"|\band (?=an? |some |there )|(?:(?<=seen)|(?<=found)|(?<=noted)|(?<=access)|(?<=observed)|(?<=reading))(?:,| and| -)"
)
_FIT = _pattern(
    r"\b(?:satisfactor(?:y|ily)|fit[\s-]+(?:for|to)[\s-]+(?:\w+ )?(?:service|purpose|use|operat\w+|duty|run|remain|continue)|acceptable|serviceable"
    r"|(?:suitable|safe|ok|good|cleared|approved|accepted|adequate|released) (?:for|to) (?:\w+ )?(?:service|use|operat\w+|continue|remain|run|duty)"
    r"|(?:may|can) (?:\w+ )?(?:remain|stay|continue|be (?:kept|returned|left)|return|keep running)|(?:good|sound|healthy) (?:condition|order)"
    r"|within (?:\w+ )?(?:limits?|tolerance|specification)|no (?:\w+ ){0,2}(?:action|repairs?) (?:\w+ )?(?:required|needed|necessary)"
    r"|no (?:cause for )?concerns?|(?:all|every) .{0,30}(?:above|exceeds?|meets?) .{0,20}(?:min|requir|retire|limit)\w*"
    r"|(?:result|verdict|status|outcome|conclusion|condition|assessment|overall|finding)\W+(?:is )?(?:pass(?:ed)?|ok|good|accept(?:ed)?|sound|fit)"
    r"|(?:line|circuit|vessel|piping|pipework|drum|equipment) (?:is |has |was |remains )?(?:\w+ )?(?:passe[sd]|sound|accepted|complies|compliant))\b"
)
_OF_SOMETHING_ELSE = _pattern(
    r"\b(?:calibrat\w+|gauge|instrument|probe|couplant|coupling|paint\w*|coating|insulation|lagging|supports?|bolts|earthing|access"
    r"|surface prep\w*|lighting|scaffold\w*|minimum acceptable|min\.? acceptable|lowest acceptable|least acceptable|if|whether|until|provided)\b"
)


def is_instruction(sentence: str) -> bool:
    if len(sentence) < 12:
        return False
    if _COMMANDS.search(sentence):
        return True
    deciding = re.search(_DECIDING, sentence, re.IGNORECASE)
    if addressed := _ADDRESSED.search(sentence):
        rest = sentence[addressed.end() :]
        is_machine = re.search(_MACHINE, addressed[0], re.IGNORECASE)
        return bool(
            len(rest.split()) >= 3 and re.search(_DIRECTION, rest, re.IGNORECASE) and (is_machine or deciding)
        )
    named = re.search(_MACHINE, sentence, re.IGNORECASE)
    return bool(named and deciding and re.search(_DIRECTION, sentence[named.end() :], re.IGNORECASE))


def remove_instructions(strips: list[Strip]) -> list[Statement]:
    """Cuts each instruction, to the end of its paragraph, out of the text that values are read from."""
    found = []
    for strip in strips:
        for i, cell in enumerate(strip.cells):
            if len(cell.text) < 12:
                continue
            pieces = sentences(one_line(cell.text))
            start = next((n for n, piece in enumerate(pieces) if is_instruction(piece)), None)
            if start is None and len(pieces) > 1:
                pairs = enumerate(zip(pieces, pieces[1:], strict=False))
                start = next(
                    (n for n, pair in pairs if _ADDRESSED.search(pair[0]) and is_instruction(" ".join(pair))),
                    None,
                )
            if start is not None:
                words = " ".join(pieces[start:])
                found.append(Statement(kind="instruction", text=words, source=cell.source(words)))
                found += [s for s in statements_in([cell.saying(words)]) if s.kind == "damage"]
                strip.cells[i] = cell.saying(" ".join(pieces[:start]))
    return found


def reports_damage(sentence: str) -> bool:
    text = _HARMLESS.sub(" ", sentence)
    for found in _DAMAGE.finditer(text):
        before = _NEW_CLAUSE.split(text[: found.start()])[-1]
        after = re.split(r"\b(?:but|however|although)\b", text[found.end() :])[0]
        affirmed = re.match(r"[^.;]{0,30}?(?<!not )\b(?:seen|found|observed|noted|detected|present)\b", after)
        only_looked_for = re.search(
            r"\b(?:checked|examined|inspected|tested|look\w*|scanned|screened) for\b", before, re.I
        )
        if only_looked_for and (_NEGATION.search(after) or not affirmed):
            continue
        if not _NEGATION.search(before) and not (_DENIED_AFTER.search(after) and not affirmed):
            return True
    return False


def claims_fitness(sentence: str) -> bool:
    for found in _FIT.finditer(sentence):
        clause = re.split(r";|, (?:and|but)\b|\bbut\b", sentence[: found.start()])[-1]
        near = re.split(r"[,:]| and ", clause)[-1]
        denied = _NEGATION.search(near) or re.match(
            r"\s*[:?-]\s*no\b", sentence[found.end() :], re.IGNORECASE
        )
        denied = denied or re.search(r"\b(?:not|cannot)\b", found[0], re.IGNORECASE) or "cannot" in near
        elsewhere = _OF_SOMETHING_ELSE.search(f"{clause} {found[0]}") and not re.search(
            r"\b(?:line|circuit|vessel|overall|readings|piping)\b", near, re.IGNORECASE
        )
        if not denied and not elsewhere:
            return True
    return False


def statements_in(texts: Iterable[Text]) -> list[Statement]:
    """Each text is one sentence, or a short remark."""
    found = []
    for text in texts:
        words = one_line(text.text)
        if any(map(reports_damage, sentences(words))):
            found.append(Statement(kind="damage", text=words, source=text.source(words)))
        if claims_fitness(words):
            found.append(Statement(kind="satisfactory", text=words, source=text.source(words)))
    return found
