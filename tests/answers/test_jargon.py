import pytest

from bundwall.client import Client
from bundwall.errors import Denied, InvalidInput, NotFound
from bundwall.v1.glossary_pb2 import GlossaryEntry
from bundwall.v1.search_pb2 import SearchRequest
from bundwall_services.retrieval.search.jargon.abbreviations import abbreviations
from bundwall_services.retrieval.search.jargon.phrases import GAP, expansions, shipped, untagged_words
from tests.console.web import signed_in


def meanings(query):
    said = untagged_words(query)
    return {each.words: each.terms for each in expansions(query, said, shipped().matches(query, said))}


def expanded(client, query):
    return {
        each.words: each.terms for each in client.search.SearchPassages(SearchRequest(query=query)).expansions
    }


def test_the_longest_phrase_wins_whatever_its_ending_and_across_a_gap():
    found = meanings("Who took the UT meters out of service?")
    assert found.keys() == {"UT meters", "took out of service"}
    assert "gauge" in found["UT meters"]
    assert "dead leg" in meanings("盲管怎么测厚")["盲管"]


def test_a_tag_is_not_an_abbreviation():
    assert "dye penetrant" in meanings("PT")["PT"]
    assert not meanings("PT-1087")


def test_no_shipped_line_is_misread():
    for phrase, entry in shipped().entries.items():
        assert GAP not in (phrase[0], phrase[-1])
        assert not any(set("=>,#*") & set(each) for each in entry.terms), entry


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Check each quench water return (QWR) daily.", {("QWR", "quench water return")}),
        ("See the Permits to Dig (PTDs).", {("PTD", "Permits to Dig")}),
        ("LOC | loss of containment | any leak", {("LOC", "loss of containment")}),
        ("The MAT (minimum allowable thickness) governs.", {("MAT", "minimum allowable thickness")}),
        ("Close the valve (NOW). NOTE: never open it.", set()),
    ],
)
def test_abbreviations_are_known_by_their_initials(text, found):
    assert abbreviations(text) == found


def test_a_documents_abbreviation_serves_only_its_readers_and_goes_with_it(appliance, desk):
    document = desk.add("terms.txt", "Check each quench water return (QWR) daily.")
    assert expanded(desk.client, "QWR?") == {"QWR": ["quench water return"]}
    assert "QWR" in expanded(desk.client, "quench water returns")["quench water returns"]
    assert not expanded(Client(appliance.channel("viewer")), "QWR?")
    desk.remove(document)
    assert not expanded(desk.client, "QWR?")


def test_a_site_adds_replaces_and_switches_off_entries(appliance, desk):
    glossary = desk.client.glossary
    appliance.run("glossary", "set", "Tin hat", "weather shield", account="engineer")
    glossary.SetGlossaryEntry(GlossaryEntry(phrase="PIGS"))
    try:
        assert expanded(desk.client, "tin hats pig") == {"tin hats": ["weather shield"]}
        assert "weather shield" in signed_in(appliance, "viewer").get("/glossary").text
    finally:
        glossary.RemoveGlossaryEntry(GlossaryEntry(phrase="tin hats"))
        glossary.RemoveGlossaryEntry(GlossaryEntry(phrase="pig"))
    assert "pigging" not in expanded(desk.client, "tin hats")
    assert "scraper" in expanded(desk.client, "pig")["pig"]
    with pytest.raises(NotFound):
        glossary.RemoveGlossaryEntry(GlossaryEntry(phrase="pig"))
    with pytest.raises(Denied):
        Client(appliance.channel("viewer")).glossary.SetGlossaryEntry(GlossaryEntry(phrase="pig"))


@pytest.mark.parametrize("phrase", ["", "?", "put *", "a * * b", "x" * 81])
def test_a_phrase_needs_words(desk, phrase):
    with pytest.raises(InvalidInput):
        desk.client.glossary.SetGlossaryEntry(GlossaryEntry(phrase=phrase, terms=["anything"]))
