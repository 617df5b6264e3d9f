import tomllib

from bundwall_services.gateway.console.added_rules import _added, with_added


def test_figures_become_numbers_and_words_stay_text():
    words = 'Class | "Cap"\r\n1 | 2,5 years"""\n[vessel]'
    added = _added(
        ["piping.cap_y.1", "piping.disposition.remove_from_service", "piping.life_fraction"],
        ["A|B-1|C"] * 3,
        ["§3.1", "4", ""],
        [words, "Take it out.", " "],
        ["2,5", "", "0.5"],
    )
    source = {"document": "A|B-1", "revision": "C"}
    assert tomllib.loads(with_added("format = 1\n", added)) == {
        "format": 1,
        "piping": {
            "cap_y": {"1": source | {"clause": "3.1", "quote": words.replace("\r", ""), "value": 2.5}},
            "disposition": {"remove_from_service": source | {"clause": "4", "quote": "Take it out."}},
        },
    }
