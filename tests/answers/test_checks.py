import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.client import Client
from bundwall.errors import OverLimit, Unavailable
from bundwall.v1 import inference_pb2 as pb
from bundwall.v1.models_pb2 import ListModelsResponse, ModelRoute, ModelStatus
from bundwall_services.workflow.answers import Answerer
from bundwall_services.workflow.answers.checks import Unsupported, check_quote, check_wording
from bundwall_services.workflow.answers.question import read_question
from bundwall_services.workflow.answers.statements import statements

RULE = "A composite wrap shall not be used on Class 1 piping, or on metal hotter than 120 °C."
HOW_HOT = "How hot can the metal under a composite wrap be?"
SCRAPS = [
    "Class 1",
    " | ",
    "\n",
    "\n\n",
    ". ",
    ":",
    "- ",
    "a) ",
    "4 years",
    "Who",
    "?",
    "Rev 3",
    "管道。",
    " ",
    "It",
]


class GpuModel:
    """A model that says what it is told to, within a context of 4,096 tokens."""

    def __init__(self, reply, engine="vllm"):
        self.reply, self.engine, self.longest = reply, engine, 0

    def ListModels(self, request):
        models = [ModelStatus(name="large", engine=self.engine)]
        return ListModelsResponse(models=models, routes=[ModelRoute(capability="chat", model="large")])

    def Rerank(self, request, timeout):
        return pb.Relevance(scores=[8])

    def FindSpans(self, request, timeout):
        return pb.AnswerSpans(spans=[pb.AnswerSpans.Span(margin=5)])

    def Generate(self, request, timeout):
        self.longest = max(
            self.longest, sum(len(each.content) for each in request.messages) + request.max_tokens
        )
        if self.longest > 4096:
            raise OverLimit("CONTEXT_FULL", "Too long.")
        if not self.reply:
            raise Unavailable("DOWN", "The model is down.")
        return pb.Generation(text=self.reply)


def answerer(appliance, model):
    return Answerer(Client(appliance.channel()).search, model, model)


@pytest.mark.parametrize(
    ("model", "is_kept"),
    [
        (GpuModel(RULE.replace("shall", "must")), True),
        (GpuModel(RULE.replace("shall", "must"), engine="embedded"), False),
        (GpuModel(f"{RULE} [7]"), False),
        (GpuModel(""), False),
    ],
)
def test_a_model_words_an_answer_only_on_a_gpu_and_only_truly(appliance, model, is_kept):
    (sentence,) = answerer(appliance, model).answer(HOW_HOT, ["TBR-MNT-201"]).sentences
    assert sentence.evidence.quote == RULE
    assert (sentence.text, sentence.worded_by) == ((model.reply, "large") if is_kept else (RULE, ""))


def test_forty_follow_ups_stay_within_the_context(appliance):
    model, earlier = GpuModel(RULE), HOW_HOT
    for text in ["And how hot is that?", "What about in winter on a long weekend?"] * 20:
        *_, last = answerer(appliance, model).stream(text, ["TBR-MNT-201"], earlier=earlier)
        earlier = last.answer.understood_as
        assert "composite wrap" in earlier
    assert 0 < model.longest <= 4096


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("120", "210"),
        ("°C", "°F"),
        ("Class 1", "Class 2"),
        ("shall not", "shall"),
        (", or on", " on"),
        ("hotter", "colder"),
        ("piping", "piping P-101"),
        ("wrap", "wrap or clamp"),
        ("used", "removed"),
    ],
)
def test_a_wording_that_changes_the_rule_is_dropped(old, new):
    with pytest.raises(Unsupported):
        check_wording(RULE.replace(old, new), RULE, "Temporary repairs")


def test_a_wording_may_not_swap_what_is_said_of_what():
    rule = "The Unit Manager shall inform the Design Engineer."
    with pytest.raises(Unsupported):
        check_wording("The Design Engineer shall inform the Unit Manager.", rule, "")


@pytest.mark.parametrize(("sentence", "quote"), [(RULE, RULE.lower()), (RULE, RULE[:40]), ("Never.", "")])
def test_a_quote_must_stand_in_its_source_and_hold_the_figures(sentence, quote):
    with pytest.raises(Unsupported):
        check_quote(sentence, quote, f"Composite wraps\n{RULE}")


def test_a_row_is_said_with_its_headings_and_a_list_with_its_opening():
    passage = (
        "Limits\nSee Fig. 2 here.\n\nCategory | Survey (months)\nB | 72\n\nWear these:\n- gloves\n- boots"
    )
    assert [(each.text, each.quote) for each in statements(passage, ["Limits"])] == [
        ("See Fig. 2 here.", "See Fig. 2 here."),
        ("Category: B; Survey (months): 72.", "Category | Survey (months)\nB | 72"),
        ("Wear these: - gloves - boots", "Wear these:\n- gloves\n- boots"),
    ]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join))
def test_any_text_gives_statements_that_pass_and_can_be_read_as_a_question(text):
    for statement in statements(text, ["Class 1"]):
        check_quote(statement.text, statement.quote, text)
    assert all(notion.words for notion in read_question(text, ()).notions)
