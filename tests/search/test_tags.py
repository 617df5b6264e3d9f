import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall_services.retrieval.search.tags import possible_tags, tag_key, tags_in
from tests.search.rig import Rig

LOOSE = ["P-101", "P-101A", "P-1011", "10-V-204", "20-V-204", '6"-CW-1203-A1A', "K-301A/B", "E 412", "TK9001"]


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("tags"))
    rows = "".join(f"PT-{n},Pressure transmitter,{n % 40} bar\n" for n in range(1000, 1200))
    rig.add("instruments.csv", f"Tag,Service,Range\n{rows}")
    for number, tag in enumerate(LOOSE):
        rig.add(f"note{'abcdefghi'[number]}.txt", f"Operators found that {tag} was leaking.")
    rig.add("general.txt", "Each pressure transmitter is calibrated every year.")
    return rig


@pytest.mark.parametrize(
    "query",
    [
        "PT-1087",
        "pt1087",
        "PT 1087",
        "pt 1087",
        "PT_1087",
        "PT.1087",
        "PT–1087",
        "ＰＴ－１０８７",
        "PT-1087的量程",
        "What is the range of pressure transmitter pt 1087?",
    ],
)
def test_a_tag_comes_first_however_it_is_typed_and_its_neighbours_never_come(register, query):
    first, *others = register.texts(query)
    assert first == "Tag | Service | Range\nPT-1087 | Pressure transmitter | 7 bar"
    assert not [text for text in others if "PT-" in text]


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("P-101", "P-101"),
        ("P101A", "P-101A"),
        ("P-101-A", "P-101A"),
        ("p 101 a", "P-101A"),
        ("P1011", "P-1011"),
        ("20V204", "20-V-204"),
        ("10 V 204", "10-V-204"),
        ("6-cw-1203-a1a", '6"-CW-1203-A1A'),
        ("CW-1203", '6"-CW-1203-A1A'),
        ("K-301B", "K-301A/B"),
        ("E-412", "E 412"),
        ("TK-9001", "TK9001"),
    ],
)
def test_suffixes_prefixes_and_twins_are_told_apart(register, query, written):
    found = [
        text.removeprefix("Operators found that ").removesuffix(" was leaking.")
        for text in register.texts(query)
    ]
    assert found[0] == written
    assert not set(found[1:]) & {tag for tag in LOOSE if tag.strip("012-")[0] == written.strip("012-")[0]}


def test_an_absent_tag_is_said_to_be_absent(register):
    found = register.search("PT-1300")
    assert not [hit for hit in found.hits if "PT-" in hit.evidence.quote]
    assert found.cautions == ["No passage has the tag PT1300."]


def test_a_question_about_a_tag_still_finds_the_general_rule(register):
    assert "every year" in " ".join(register.texts("How often is transmitter PT-1087 calibrated?", top=3))


def test_the_tag_filter_is_exact(register):
    assert register.texts("leaking", tag="p 101") == ["Operators found that P-101 was leaking."]
    assert len(register.texts("", tag="v-204")) == 2
    assert register.texts("transmitter", tag="PT-108") == []
    with pytest.raises(InvalidInput, match="not a tag"):
        register.search("leaking", tag="pump")


def test_a_file_is_found_by_the_tag_in_its_name_and_underscores_are_literal(rig):
    rig.add("P_101.txt", "The seal is a cartridge.")
    rig.add("PX101.txt", "The seal is packed.")
    assert rig.files("seal", document="P_1") == ["P_101.txt"]
    assert rig.files("seal", document="P%") == []
    assert rig.files("P-101 seal")[0] == "P_101.txt"


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.from_regex(r"[A-Z]{1,4}", fullmatch=True).filter(lambda letters: letters != "REV"),
    st.integers(10, 99_999),
    st.sampled_from(["", "A", "B"]),
    st.sampled_from(["", "-", "_", ".", " "]),
    st.sampled_from(["", "-", "_", ".", " "]),
)
def test_any_spelling_finds_any_other_and_not_the_next_number(letters, number, suffix, written, typed):
    indexed = set(tags_in(f"Check ({letters}{written}{number}{suffix}), then leave."))
    assert indexed & {key for key, _ in possible_tags(f"is {letters}{typed}{number}{suffix} shut?".lower())}
    assert tag_key(f"{letters}{typed}{number + 1}{suffix}") not in indexed
