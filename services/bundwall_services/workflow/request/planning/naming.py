"""Finds the stored documents that a request names, by the catalogue alone."""

import re
from collections.abc import Collection, Iterable, Sequence

from bundwall.revisions import number_key, revision_key
from bundwall.stems import stems
from bundwall.v1.documents_pb2 import ListDocumentsRequest, StoredDocument
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.request.state import Unclear

_MOST_WORDS, _PAGE = 12, 200
_ONE = r"(?:\d+(?:\.\d+)?|(?-i:[A-Z]))\b"
_REVISIONS = re.compile(
    rf"(?i)\b(?:rev(?:ision)?s?|issue|version)\.? ?({_ONE})(?: (?:and|to|with|vs\.?) ({_ONE}))?"
)
_A_DOCUMENT = r"\b(?:procedure|manual|document|standard|policy|report|spec(?:ification)?|guideline)s?\b"
_GENERAL = set(stems("procedure manual document standard policy report summary briefing slide revision"))


class Catalogue:
    def __init__(self, documents: DocumentsStub) -> None:
        self._documents = documents

    def named(self, text: str) -> list[StoredDocument]:
        """By file name, or by number: the revisions that it mentions, or else the one in force."""
        listed = self._containing(re.findall(r"[\w.-]+\.[A-Za-z]{2,4}\b|\d{2,}", text))
        found = [each for each in listed if re.search(rf"(?i)(?<![\w-]){re.escape(each.name)}(?!\w)", text)]
        for document in found:
            text = re.sub(f"(?i){re.escape(document.name)}", "", text)
        words = f"-{number_key(text)}-"
        numbered = [each for each in listed if each.number and f"-{_short_number(each)}-" in words]
        whole = [each for each in numbered if f"-{number_key(each.number)}-" in words]
        families = sorted(_families(whole or numbered), key=lambda each: words.find(_short_number(each[0])))
        return found + _revisions(families, text)

    def titled(self, text: str, collections: Collection[str]) -> list[StoredDocument]:
        """Those whose titles best fit words such as "the piping inspection procedure"."""
        if not re.search(_A_DOCUMENT, text, re.I):
            return []
        wanted = [
            stem for stem in stems(text) if len(stem) > 3 and stem not in FILLER and stem not in _GENERAL
        ]
        listed = [each for each in self._containing(wanted) if each.collection in collections]
        fits = [(len(set(wanted) & set(stems(each[0].title))), each) for each in _families(listed)]
        best = max((fit for fit, _ in fits), default=0)
        return _revisions([family for fit, family in fits if fit == best > 0], text)

    def counterpart(self, document: StoredDocument) -> list[StoredDocument]:
        """What to compare it with: the revision in force or, for that one, the revision before."""
        others = [
            each
            for each in self._containing([document.number] if document.number else [])
            if number_key(each.number) == number_key(document.number) and age(each) != age(document)
        ]
        earlier = sorted((each for each in others if age(each) < age(document)), key=age)
        return [each for each in others if each.status == "in_force"][:1] or earlier[-1:]

    def _containing(self, words: Iterable[str]) -> list[StoredDocument]:
        requests = (
            ListDocumentsRequest(containing=word, page_size=_PAGE)
            for word in list(dict.fromkeys(words))[:_MOST_WORDS]
        )
        found = (each for request in requests for each in self._documents.ListDocuments(request).documents)
        return list({each.id: each for each in found}.values())


def age(document: StoredDocument) -> tuple[tuple[int, str], ...]:
    return revision_key(document.revision)


def not_among(documents: Sequence[StoredDocument], text: str) -> str:
    """A number in the text that begins as the documents' do, and is none of theirs."""
    known = {form for each in documents for form in (number_key(each.number), _short_number(each)) if form}
    for number in re.findall(r"\b(?:[A-Za-z]+-)+\d+(?![\w-]|\.\w)", text):
        key = number_key(number)
        if key not in known and any(form.split("-")[0] == key.split("-")[0] for form in known):
            return str(number)
    return ""


def _short_number(document: StoredDocument) -> str:
    """People leave out the site's prefix."""
    parts = number_key(document.number).split("-")
    return "-".join(parts[1:] if len(parts) > 2 and parts[1].isalpha() else parts)


def _families(documents: Iterable[StoredDocument]) -> list[list[StoredDocument]]:
    families: dict[str, list[StoredDocument]] = {}
    for document in documents:
        families.setdefault(number_key(document.number) or document.id, []).append(document)
    return list(families.values())


def _revisions(families: Sequence[list[StoredDocument]], text: str) -> list[StoredDocument]:
    mentioned = {revision_key(one): one for found in _REVISIONS.findall(text) for one in found if one}
    chosen: list[StoredDocument] = []
    for family in families:
        asked = {age(each): each for each in family if age(each) in mentioned}
        chosen += asked.values() or [max(family, key=lambda each: (each.status == "in_force", age(each)))]
    if chosen and (lacking := mentioned.keys() - map(age, chosen)):
        raise Unclear(f"No revision {mentioned[min(lacking)]} of it is stored. Which document and revision?")
    return chosen
