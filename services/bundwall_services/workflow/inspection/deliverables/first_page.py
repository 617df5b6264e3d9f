"""Page one, which decides. Long texts and lists are shortened until it fits; later pages have them whole."""

from collections.abc import Iterator, Sequence

from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.inspection.assessment import Action, Flag
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import (
    Block,
    Row,
    body,
    calculated,
    caption,
    cell,
    heading,
    muted,
    quoted,
    row,
    small,
    strong,
    table,
)
from bundwall_services.workflow.inspection.deliverables.case import Case, is_about_damage
from bundwall_services.workflow.inspection.deliverables.decision import decision, identity
from bundwall_services.workflow.inspection.deliverables.page_fit import PAGE_HEIGHT, height
from bundwall_services.workflow.inspection.deliverables.trend import trend
from bundwall_services.workflow.inspection.deliverables.wording import clipped
from bundwall_services.workflow.inspection.deliverables.worked_sum import worked_sum

# The most rows in a list and the most characters in a text, from generous to bare.
_ALLOWANCES = ((12, 420), (8, 240), (6, 200), (6, 110), (4, 110), (3, 100), (2, 80), (1, 60), (0, 50))
_SMALLEST_CHART, _LARGEST_CHART = 85, 170
_UNASSIGNED = "Carry out the disposition above. The rulebook names no owner or deadline for it."


def first_page(case: Case) -> list[Block]:
    top, worked, signature, issues = identity(case), worked_sum(case), _signature(case), list(_issues(case))
    for rows, length in _ALLOWANCES:
        above = [*top, *decision(case, length), *worked]
        below = [*_actions(case, rows, length), *_open_issues(issues, rows, length), *signature]
        spare = PAGE_HEIGHT - height([*above, *below, *trend(case, 0, under_the_sum=True)])
        if height([*above, *below]) <= PAGE_HEIGHT:
            break
    chart = trend(case, min(spare, _LARGEST_CHART), under_the_sum=True) if spare >= _SMALLEST_CHART else []
    return [*above, *chart, *below]


def action_table(actions: Sequence[Action], length: int) -> Block:
    rows = [
        row(
            small(clipped(action.text, length), muted(f" {clipped(wording.clauses([action.rule]), 50)}")),
            clipped(action.owner, length) or muted("Not named in the procedure"),
            cell(
                small(clipped(action.deadline, length) or muted("Not stated")),
                small(calculated(f"by {wording.day(action.due)}" if action.due else "", bold=True)),
            ),
        )
        for action in actions
    ]
    return table("Actions", [292, 138, 80], rows, row("Action", "Owner", "Deadline"))


def _actions(case: Case, rows: int, length: int) -> list[Block]:
    actions = case.assessment.actions
    if not actions:
        disposition = case.assessment.disposition
        if disposition is None:
            return []
        said = "None before the next survey." if disposition.value == "continue" else _UNASSIGNED
        return [heading("Actions"), Block(paragraph=small(said))]
    blocks = [heading("Actions"), action_table(actions[:rows], length)]
    return blocks + _more(len(actions) - rows, "action")


def _open_issues(issues: Sequence[tuple[str, str]], rows: int, length: int) -> list[Block]:
    if not issues:
        return [heading("Open issues"), Block(paragraph=small("None."))]
    shown: list[Row] = [row(strong(name), clipped(text, length)) for name, text in issues[:rows]]
    listed = [table("Open issues", [122, 388], shown)] if shown else []
    return [heading("Open issues"), *listed, *_more(len(issues) - rows, "issue")]


def _more(number: int, noun: str) -> list[Block]:
    return [caption(strong(f"See the following pages for {counted(number, f'more {noun}')}."))] * (number > 0)


def _issues(case: Case) -> Iterator[tuple[str, str]]:
    """Gravest first. A reading below minimum already stands in the decision."""
    if case.damage:
        waiting = not case.damage_assessments or any(is_about_damage(item.key) for item in case.review)
        said = " ".join(quoted(statement.text) for statement in case.damage)
        yield "Damage reported", "Awaits an engineer's assessment. " * waiting + said
    if latest := {each.key: each for each in case.damage_assessments}:
        yield "Engineer's assessment†", " ".join(f"{each.by}: {quoted(each.new)}" for each in latest.values())
    if case.review:
        yield "To review", "; ".join(wording.subject(item.key) for item in case.review) + "."
    by_flag: dict[Flag, list[str]] = {}
    for finding in sorted(case.assessment.findings, key=lambda finding: finding.source is None):
        texts = by_flag.setdefault(finding.flag, [finding.text])
        if finding.source and finding.source.quote:
            texts.append(quoted(finding.source.quote))
    yield from (
        (wording.FLAGS[flag], " ".join(texts)) for flag, texts in by_flag.items() if flag != "below_minimum"
    )
    if changed := [each.key for each in case.corrections if not is_about_damage(each.key)]:
        yield (
            "Settled in review",
            "; ".join(map(wording.subject, dict.fromkeys(changed))) + ". See Corrections.",
        )
    if rules := case.assessment.not_applied:
        yield "Rules not applied", f"For the signer to weigh: {wording.clauses(rules)}."


def _signature(case: Case) -> list[Block]:
    approver = case.assessment.approver
    prepared = f"Prepared by {clipped(case.preparer, 64)} on {wording.day(case.prepared)}."
    if approver:
        post, rule = clipped(approver.value, 60), clipped(wording.clause(approver.source), 70)
        prepared += f" Approval: {post} ({rule}). A preparer cannot approve."
    unsigned = body(strong("DRAFT."), " Not signed. This note authorises nothing until it is approved.")
    return [heading("Signature"), caption(prepared), Block(signature_block=unsigned)]
