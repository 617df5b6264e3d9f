"""Whether a sentence calls the equipment fit: by praising it, keeping it in use, or finding nothing wrong."""

import re

from .text import NEGATION, pattern

_GOOD = (
    r"(?:pass(?:e[sd])?|ok|okay|good|accept(?:ed)?|approved|sound|fit|safe|healthy|compliant|compl(?:y|ies)"
    r"|conform(?:s|ing)?|adequate|sufficient|ample|in (?:good )?order|fine|confirmed|green|excellent|intact"
    r"|assured|unimpaired|positive|favou?rable)"
)
_JUDGED = (
    r"(?:result|verdict|status|outcome|conclusion|condition|assessment|evaluation|overall|finding|rating"
    r"|acceptance|decision|opinion|summary|disposition|judge?ment|line|circuit|vessel|piping|pipework|pipe"
    r"|drum|column|exchanger|separator|shell|unit|equipment|item|thickness(?:es)?|wall|reading|value|point"
    r"|location|measurement|[ct]ml|integrity|fitness|service|examination|inspection|survey|all|everything)s?"
)
_IS = (
    r"(?:is|are|has|have|been|was|were|all|still|remains?|found|judged|considered|deemed|rated|looks?|\w+ly)"
)
_IN_USE = r"(?:service|purpose|use|operat\w+|run(?:ning)?|duty|on[ -]?(?:line|stream))"
_LIMIT = r"(?:min|requir|retire|renew|limit|allow|code|criteri|design|spec|standard|toleran|t-?min)\w*"
_PRAISE = pattern(
    r"\b(?:satisfactor(?:y|ily)|serviceable|as good as new|clean bill"
    r"|acceptable(?! (?:minimum|min|limit|wall|thickness|thk)[\w .]{0,20}[:=]\s*\d)"
    r"|(?:good|sound|healthy|excellent|safe) (?:\w+ )?(?:condition|order|shape|health|state)"
    r"|(?:ample|sufficient|adequate|enough|plenty of|years of|comfortable|healthy) (?:\w+ )?"
    r"(?:wall|margin|thickness|metal|life|allowance|reserve)"
    rf"|{_JUDGED}\W+(?:(?:{_IS}|\w+ -) ){{0,3}}{_GOOD}(?! (?:to|on|through|over|by)\b)"
    rf"|(?:judged|considered|deemed|declared|found|pronounced) (?:to be )?{_GOOD}"
    rf"|(?:within|inside) (?:\w+ ){{0,2}}{_LIMIT}"
    rf"|{_JUDGED} (?:[\w,]+ ){{0,4}}?(?:above|exceeds?|meets?|met|satisf(?:y|ies)|clears?|in line with"
    rf"|(?:greater|thicker|more) than) (?:[\w']+ ){{0,3}}{_LIMIT})\b"
    r"|\b(?:requirements?|criteri(?:a|on)|(?:minimum|required) (?:thickness|wall)(?:es|s)?) "
    rf"(?:{_IS} ){{0,3}}(?:met|fulfilled|satisfied|maintained|exceeded)\b"
    r"|^\W*(?:pass(?:ed)?|accept(?:ed)?|ok)\W*(?:$| - )"
)
_STAYS_IN_USE = pattern(
    r"\b(?:(?:fit|suitable|safe|ok|good|clear(?:ed)?|approved|accepted|adequate|released|passed|recommended"
    rf"|certif(?:y|ied)(?: the \w+)?)[\s-]+(?:for|to)[\s-]+(?:\w+ ){{0,2}}"
    rf"(?:{_IN_USE}|continue|remain|stay|further|another)"
    r"|(?:may|can) (?:\w+ ){0,2}(?:remain|stay|continue|carry on|return|go back|run|operate"
    r"|be (?:kept|returned|left|operated|run|put back))"
    r"|will (?:\w+ly )?(?:last|see out|outlast|serve)"
    rf"|(?:continue|remain|stay|keep|leave|return|stays)(?: it| the \w+)? (?:in |to )?{_IN_USE}"
    r"|(?:continued|further) \w+ (?:is |can be )?(?:recommended|permitted|allowed|approved"
    r"|justified|supported))\b"
)
_NO = r"\b(?:no|none|nothing|nil|not|without)\b"
_NOTHING_WRONG = pattern(
    rf"{_NO}[^.;:,]{{0,45}}\b(?:concerns?|of consequence|objections?|restrictions?|in (?:question|doubt)"
    r"|unacceptable|rejectable|non-?conform\w+|deficienc\w+|(?:thickness|wall|integrity) (?:issue|problem)s?"
    r"|(?:calls? for|needs?|requires?|warrants?) (?:\w+ )?(?:repair|action|attention|doing)"
    rf"|(?:below|under|less than|thinner than|reached|breach\w*) (?:[\w']+ ){{0,2}}{_LIMIT}"
    rf"|(?:prevent|preclude|threat|compromis|endanger|affect|reason"
    rf"|impair)\w* [^.;]{{0,45}}(?:{_IN_USE}|integrity)"
    r"|(?:significant|appreciable|notable|serious) (?:\w+ )?(?:loss|thinning|corrosion|wastage"
    r"|deteriorat\w+))\b"
    r"|\b(?:no|nothing) (?:\w+ ){0,2}(?:action|repair|follow-up|intervention|work|remedial)s? "
    r"(?:\w+ ){0,3}(?:required|needed|necessary|recommended|called for)"
    r"|\b(?:no need for|with no|(?:needs?|requires?) no|no further) (?:\w+ )?(?:action|repair"
    r"|follow-up|attention)"
    r"|\b(?:used?|operated?|run) without restrictions?"
    r"|^(?:\w+ )?(?:result|verdict|status|outcome|conclusion|finding|assessment|recommendation"
    r"|grade)s?\W+(?:\w \()?"
    r"(?:no (?:defects?|findings?|issues?|action|anomal\w+|deterioration)|continue\b)"
    r"|^(?:\w+ )?(?:action|repair|follow-up)s?(?: \w+)?\s?[:-] (?:none|nil)\b"
)
_OF_SOMETHING_ELSE = pattern(
    r"\b(?:calibrat\w+|gauge|instrument|probe|couplant|coupling|paint\w*|coating|insulation|lagging|surface"
    r"|supports?|bolts|earthing|ladders?|platforms?|nameplate|foundations?|access|lighting"
    r"|scaffold\w*|weather|permit|signal|echo|temperature|velocity"
    r"|(?:minimum|min\.?|lowest|least)\s+acceptable|if|whether|until|provided|unless|must|shall)\b"
)
_OF_THE_WHOLE = pattern(r"\b(?:line|circuit|vessel|overall|readings|piping)\b")


def claims_fitness(sentence: str) -> bool:
    for wording in (_PRAISE, _STAYS_IN_USE, _NOTHING_WRONG):
        for found in wording.finditer(sentence):
            clause = re.split(r";|, (?:and|but)\b|\bbut\b", sentence[: found.start()])[-1]
            near = re.split(r"[,:]| and | - ", clause)[-1]
            denied = wording is not _NOTHING_WRONG and (
                NEGATION.search(f"{near} {found[0]}")
                or re.search(r"(?i)\bcannot\b", near)
                or re.match(r"(?i)\s*[:?-]\s*no\b", sentence[found.end() :])
            )
            is_conditional = re.search(r"(?i)\b(?:if|whether|until|unless)\b", near)
            elsewhere = _OF_SOMETHING_ELSE.search(f"{clause} {found[0]}") and not _OF_THE_WHOLE.search(near)
            if not denied and not elsewhere and not is_conditional:
                return True
    return False
