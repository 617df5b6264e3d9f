"""Sums with units, and the requests that become them with no model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall_services.workflow.request.planning.sums import known_sum
from bundwall_services.workflow.request.state import Unclear
from bundwall_services.workflow.tools.calculator import calculate


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("convert 150 psi to bar", "10.3421 bar"),
        ("150psi in bar?", "10.3421 bar"),
        ("10 barg to psi", "145.038 psi(g)"),
        ("10 bar(g) to psia", "159.734 psia"),
        ("10 bar gauge to psia", "159.734 psia"),
        ("10 bar abs in barg", "8.98675 barg"),
        ("10 kg/cm2g to bar absolute", "10.8199 bar(a)"),
        ("10 bar to psia; gauge", "159.734 psia"),
        ("a temperature difference of 20 C in F", "36 F of difference"),
        ("delta T of 10 K in C", "10 C of difference"),
        ("300 K - 280 K in C", "20 C of difference"),
        ("change 20 C to F", "68 F"),
        ("minus 40 C in F", "-40 F"),
        ("–40 C to F", "-40 F"),
        ("1.250,5 mm to m", "1.2505 m"),
        ("10 000 psi to bar", "689.476 bar"),
        ("5 ft 6 in to mm", "1676.4 mm"),
        ("5 ML to m3", "5000 m3"),
        ("a 24 inch flange in mm; yes", "609.6 mm"),
        ("pi * 24 inch in mm", "1915.11 mm"),
        ("10 barg to bara", "11.0132 bara"),
        ("what is -40 F in C", "-40 C"),
        ("212 degrees Fahrenheit to celsius", "100 celsius"),
        ("1 1/2 inch in mm", "38.1 mm"),
        ("3 in to mm", "76.2 mm"),
        ("12 mpy in mm/y", "0.3048 mm/y"),
        ("250 mils to mm", "6.35 mm"),
        ("How many litres are in 1,000 bbl?", "158987 litres"),
        ("10 kg/cm2 to bar", "9.80665 bar"),
        ("2 cubic metres to litres", "2000 litres"),
        ("15% of 2400", "360"),
        ("What is (12.7 - 9.8) / 14?", "0.207143"),
        ("1234567 x 1000", "1234567000"),
        ("remaining life for 8.1 mm now, 6.4 required, 0.2 mm/y", "8.5 years"),
        ("remaining life: required 6,4 mm; current 8,1 mm; rate 0,2 mm per year", "8.5 years"),
        ("remaining life of CML-04 current 8.1 required 6.4 mm rate 0.2 mm/yr", "8.5 years"),
        ("remaining life if the wall is 0.32 in, minimum 0.25 in, at 7 mpy", "10 years"),
        ("remaining life at 6.0 mm now, 6.4 mm required, 0.2 mm/y", "0 years"),
        ("remaining life: was 9 mm 5 years ago, now 8 mm, minimum 6 mm", "10 years"),
        ("corrosion rate from 10 mm to 9.1 mm over 6 years", "0.15 mm/y"),
        ("hoop stress for 40 bar in a 300 mm pipe with 10 mm wall", "60 MPa"),
        ("volume of a tank 2 m in diameter and 1 m high", "3.14159 m³"),
    ],
)
def test_a_request_comes_to_its_result(text, result):
    step = known_sum(text)
    assert calculate(step.input, step.unit) == result


@pytest.mark.parametrize(
    "text", ["remaining life for 8.1 mm, 6.4 mm, 0.2 mm/y", "remaining life for 8.1 mm now, 6.4 mm required"]
)
def test_figures_that_are_missing_or_could_be_swapped_are_asked_for(text):
    with pytest.raises(Unclear, match="the required thickness"):
        known_sum(text)


@pytest.mark.parametrize(
    "text",
    [
        "10 bar to psia",
        "1 atm to psig",
        "circumference of a 24 inch pipe in mm",
        "half of 10 bar in psi",
        "100 gallons (UK) to litres",
        "100 + 10%",
        "10 bar to psi and 20 mm to in",
        "volume of a tank 2 m radius and 5 m high",
        "hoop stress radius 150 mm, wall 10 mm, pressure 40 bar",
        "remaining life: 8 mm now, corrosion allowance 3 mm, rate 0.2 mm/y",
        "remaining life: nominal 10 mm, required 6.4 mm, rate 0.2 mm/y",
        "remaining life: now 8,125 mm, required 6,4 mm, rate 0,2 mm/y",
    ],
)
def test_words_that_change_a_figures_meaning_are_not_passed_over(text):
    with pytest.raises(Unclear):
        known_sum(text)


@pytest.mark.parametrize(
    ("expression", "unit", "reason"),
    [
        ("10 barg + 2 bar", "bara", "UNITS_DO_NOT_FIT"),
        ("-2 barg", "bara", "NO_RESULT"),
        ("-300 C", "K", "NO_RESULT"),
        ("3 mm + 2 bar", "", "UNITS_DO_NOT_FIT"),
        ("150 psi", "mm", "UNITS_DO_NOT_FIT"),
        ("1 / 0", "", "DIVISION_BY_ZERO"),
        ("9^9^9^9", "", "NO_RESULT"),
        ("sqrt(-1)", "", "NO_RESULT"),
        ("open('x')", "", "BAD_EXPRESSION"),
        ("pi.real", "", "BAD_EXPRESSION"),
        ("1", "furlong", "UNKNOWN_UNIT"),
    ],
)
def test_a_bad_sum_has_a_reason(expression, unit, reason):
    with pytest.raises(InvalidInput) as refusal:
        calculate(expression, unit)
    assert refusal.value.reason == reason


PIECES = st.sampled_from(
    [*"0129.,+-*/^() %", " mm", " in", " C", " m3", "/y", " per ", "max(", "e9", " sq ", "(g)"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES, max_size=9).map("".join))
def test_any_text_gives_a_figure_or_a_reason(text):
    try:
        assert float(calculate(text).split()[0]) < float("inf")
    except InvalidInput as refusal:
        assert refusal.reason.isupper()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 200), st.integers(1, 200), st.integers(1, 99), st.permutations(range(3)))
def test_the_life_does_not_depend_on_the_order_of_the_words(required, spare, rate, order):
    parts = [f"{(required + spare) / 10} mm now", f"{required / 10} required", f"{rate / 100} mm/y"]
    step = known_sum("remaining life for " + ", ".join(parts[place] for place in order))
    assert float(calculate(step.input, step.unit).split()[0]) == pytest.approx(spare * 10 / rate, rel=1e-5)
