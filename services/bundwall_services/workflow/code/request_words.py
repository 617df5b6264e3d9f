"""What the words of a request name and ask for."""

import re

from bundwall.stems import stem

_NOUN = r"(?:function|method|helper|test|constant|class)"
_PATH = re.compile(r"(?<![\w./-])(?:\./)?(/?(?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,5})(?![\w/(])")
_NAME = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*"
_MARKED = re.compile(
    rf"[`'\"]({_NAME})(?=[`'\"(])|({_NAME})\(|\b(?:called|named|def) ({_NAME})"
    rf"|\b(\w+_\w+|\w*[a-z][A-Z]\w*|[A-Z]\w+\.\w+)\b|\b({_NAME}) (?:function|method|class)\b"
)
_NEW = re.compile(
    rf"(?i)\b(?:add|write|create|implement|define|need|and)\s+(?:(?:an?|the|new|python)\s+)*"
    rf"(?:(?P<noun>{_NOUN})\s+(?:{_NOUN}\s+)?(?:(?:called|named)\s+)?)?"
    rf"[`'\"]?(?P<name>[a-z_]\w*)(?P<parameters>\([^()]*\))?[`'\"]?(?P<noun_after>\s+{_NOUN}\b)?"
)
_NOT_NAMES = {"a", "an", "the", "new", "that", "which", "to", "for", "in", "of", "with", "it", "unit"}
_OBJECT = rf"\s+(?:(?:the|unused|failing|{_NOUN})\s+)*[`'\"]?({_NAME})\b(?:\(\))?[`'\"]?(?:\s+{_NOUN})?"
_DELETE = re.compile(
    rf"(?i)(?:^|[.,;] |\b(?:and|please) )(?:delete|remove){_OBJECT}"
    r"(?=\W*$|[,.;] | (?:and|so|as)\b| (?:from|in) \S+\.py)"
)
_RENAME = re.compile(rf"(?i)\brename{_OBJECT}")
_EDITS_TESTS = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )\b(?:update|change|edit|rewrite|skip|xfail|loosen|relax|extend|mark"
    r"|delete|remove)\s+(?:(?:the|failing|an?|assert\w*|in|of|from)\s+)*[`'\"]?(?:[\w/]*/)?(?:conf)?test"
)
_ADDS_TESTS = re.compile(r"(?i)\b(?:add|write|create)\s+(?:(?:an?|some|new|more|unit|pytest)\s+)*tests?\b")
_ABOUT_FAILURES = re.compile(r"(?i)\b(?:fail\w*|tests?|pytest|bugs?|fix\w*|broken|wrong|crash\w*|errors?)\b")
_FILLER = "the and for that this with from make fix add use should function code file test tests bug when not"


def paths(request: str) -> list[str]:
    return _PATH.findall(request)


def marked_names(request: str) -> list[str]:
    """Words that are written as code is."""
    without_files = re.sub(r"\S+\.py\b", " ", request)
    return list(dict.fromkeys(next(filter(None, found)) for found in _MARKED.findall(without_files)))


def plain_words(request: str) -> list[str]:
    """Any of them may be a name too, except the verb that begins a sentence."""
    return re.findall(r"(?<=[^.!?\s]\s)[A-Za-z_]\w{2,}", re.sub(r"\S+\.py\b", "", request))


def new_functions(request: str) -> dict[str, str]:
    """The names that it asks to have written, each with its parameters in brackets if it gives them."""
    marked = marked_names(request)
    return {
        found["name"]: found["parameters"] or ""
        for found in _NEW.finditer(request)
        if found["name"].lower() not in _NOT_NAMES
        and not re.match(r"\.\w|\s+(?:param|arg|key|option|check|flag)", request[found.end() :])
        and (found["noun"] or found["noun_after"] or found["parameters"] or found["name"] in marked)
        and (not found[0].lower().startswith("and") or found["noun"] or found["parameters"])
    }


def deleted_names(request: str) -> list[str]:
    return _DELETE.findall(request)


def renamed_names(request: str) -> list[str]:
    return _RENAME.findall(request)


def to_be_changed_too(request: str, name: str) -> bool:
    """Beside a new function, as in "and use it in report"."""
    return bool(
        re.search(rf"(?i)\b(?:it in|it from|make|have|change|update|fix) \W?{re.escape(name)}\b", request)
    )


def edits_tests(request: str) -> bool:
    return bool(_EDITS_TESTS.search(request))


def adds_tests(request: str) -> bool:
    return bool(_ADDS_TESTS.search(request))


def is_about_failures(request: str) -> bool:
    return bool(_ABOUT_FAILURES.search(request))


def changes_signature(request: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:param\w*|arg(?:ument)?s?|signature|hints?|annotat\w+|default)\b", request)
    )


def changes_docstring(request: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:(?:add|write|update|fix|correct) (?:\w+ )?docstring|document\b)", request)
    )


def terms(text: str) -> set[str]:
    """For search: the stems of its words, and of each identifier's parts."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text))
    return {stem(word) for word in words if word not in _FILLER.split()}
