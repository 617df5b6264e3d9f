"""The indexes follow the store through deletions, crashes, damage and changes of embedder."""

import shutil

import pytest
import tantivy

from bundwall_services.retrieval.catalogue import Catalogue
from bundwall_services.retrieval.corrections import store_correction
from bundwall_services.retrieval.search.view import View
from tests.search.rig import on_disk, procedure

SECRET = "The zyxwvut kqjhgfd stands at QX-99417."


def in_vector_index(rig):
    sense, _ = rig.index.meaning.sense("anything")
    return set(rig.index.meaning.nearest(sense, View(frozenset(), frozenset(), everything=True), 1000)[0])


def terms_on_disk(rig):
    """They are stored compressed, and a deleted entry's stay listed until its segment is written again."""
    (folder,) = (rig.folder / "indexes" / "words").iterdir()
    searcher = tantivy.Index.open(str(folder)).searcher()
    assert len(list(folder.glob("*.term"))) == searcher.num_segments and not list(folder.glob("*.del"))
    return {term for field in ("words", "tags") for term, _ in searcher.terms_with_prefix(field, "")}


def stored(rig):
    return {row[0] for row in rig.store.rows("SELECT id FROM passages")}


@pytest.mark.parametrize("crash", [False, True])
def test_deletion_leaves_no_word_on_disk_and_spares_the_rest(rig, crash):
    rig.store_only("before.txt", "The pump is green.")  # It shares the secret's segment.
    secret = rig.add("secret.txt", SECRET)
    rig.add("after.txt", "The fan is blue.")
    assert "zyxwvut" in terms_on_disk(rig)
    assert not on_disk(rig.folder / "indexes" / "vectors", "yxwvut", "secret", "plant")
    rig.delete_only(secret)
    assert "secret.txt" not in rig.files("zyxwvut")
    rig.restart() if crash else rig.index.mend()
    assert not on_disk(rig.folder, "yxwvut", "qjhgfd", "99417")
    assert not terms_on_disk(rig) & {"zyxwvut", "kqjhgfd", "99417", "qx99417"}
    assert (rig.files("pump")[0], rig.files("fan")[0]) == ("before.txt", "after.txt")
    assert in_vector_index(rig) <= stored(rig)


def test_a_withdrawn_revision_is_returned_by_no_kind_of_search(rig):
    rig.delete_only(rig.add("a.md", procedure("A", 10)))
    rig.index.mend()
    rig.add("b.md", procedure("B", 20))
    for query, options in [
        ("purge 10", {}),
        ("purge in Rev A", {}),
        ("old revision", {}),
        ("purge", {"revision": "A"}),
    ]:
        assert "a.md" not in rig.files(query, **options)


def test_a_document_stored_just_before_a_crash_is_found_after_it(rig):
    rig.add("first.txt", "The pump is green.")
    rig.store_only("second.txt", SECRET)
    rig.restart()
    rig.index.meaning.catch_up()
    assert rig.files("zyxwvut")[0] == "second.txt"
    assert in_vector_index(rig) == stored(rig)


def test_documents_added_at_once_share_a_commit_and_each_is_found_when_its_call_returns(rig):
    first, second = rig.store_only("pump.txt", "The pump is green."), rig.store_only("fan.txt", "A fan.")
    rig.index.add(first)
    third = rig.store_only("secret.txt", SECRET)
    rig.index.add(second)
    assert {"pump", "fan"} <= terms_on_disk(rig) and "zyxwvut" not in terms_on_disk(rig)
    rig.index.add(third)
    assert rig.files("zyxwvut")[0] == "secret.txt"


@pytest.mark.parametrize("crash", [False, True])
def test_a_corrected_number_becomes_the_tag_of_its_passages(rig, crash):
    rig.store_only("other.md", procedure("A", 10, number="ACM-OPS-9"))
    position = rig.add("flare.md", procedure("A", 20))
    (row,) = Catalogue(rig.store).where("position = ?", position)
    with rig.store.transaction() as db:
        store_correction(db, row, {"number": "ACM-OPS-8", "revision": "A", "effective": ""}, "ana")
    rig.restart() if crash else rig.index.mend()
    assert "setpoint is 20" in rig.texts("purge", tag="ACM-OPS-8")[0]
    assert "setpoint" not in str(rig.texts("purge", tag="ACM-OPS-7"))  # Its title block still says so.
    assert "setpoint is 10" in rig.texts("purge", tag="ACM-OPS-9")[0]
    assert "acmops8" in terms_on_disk(rig)


@pytest.mark.parametrize("damage", ["missing", "meta.json", "*.term", "*.idx", "*.mmap"])
def test_a_damaged_index_is_made_again_without_embedding_again(rig, damage):
    rig.add("secret.txt", SECRET)
    rig.add("other.txt", "The pump is green.")
    before, embedded = rig.search("zyxwvut pump"), []
    rig.index = rig.finder = None
    for path in (rig.folder / "indexes").rglob(damage):
        with path.open("r+b") as file:
            file.write(b"\xff" * 12)
    if damage == "missing":
        shutil.rmtree(rig.folder / "indexes")
    rig.models.on_batch = lambda request: embedded.extend([] if request.queries else request.texts)
    rig.restart()
    assert (rig.search("zyxwvut pump"), embedded) == (before, [])


def test_without_an_embedder_search_goes_by_words_says_so_and_catches_up(rig):
    installed, rig.models.installed = rig.models.installed, {}
    rig.add("secret.txt", SECRET)
    found = rig.search("zyxwvut")
    assert len(found.hits) == 1 and "words and tags alone" in found.cautions[0]
    rig.models.installed = installed
    rig.index.meaning.catch_up()
    assert not rig.search("zyxwvut").cautions and in_vector_index(rig) == stored(rig)


def test_the_old_embedder_serves_until_the_new_one_has_done_every_passage(rig):
    rig.add("register.csv", "Tag,Note\n" + "".join(f"P-{n},spare\n" for n in range(100, 170)))
    rig.models.chosen, meanwhile = "second", []

    def while_embedding(request):
        if request.routing.background:
            meanwhile.append(
                (rig.index.meaning.sense("spare")[0].space.embedder.model.name, rig.search("P-150"))
            )
            if len(meanwhile) == 1:
                rig.add("late.txt", SECRET)

    rig.models.on_batch = while_embedding
    rig.index.meaning.catch_up()
    assert len(meanwhile) > 2
    for model, found in meanwhile:
        assert (
            model == "first" and "P-150" in found.hits[0].evidence.quote and "background" in found.cautions[0]
        )
    del rig.models.installed["first"]
    assert not rig.search("P-150").cautions and in_vector_index(rig) == stored(rig)
    assert rig.store.value("SELECT count(*) FROM vectors") == len(stored(rig))
