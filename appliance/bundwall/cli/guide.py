"""bundwall guide"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import guide_view, retention, task_view, terminal
from bundwall.errors import InvalidInput
from bundwall.v1 import guides_pb2 as pb
from bundwall.v1.tasks_pb2 import ApproveTaskRequest

app = terminal.group(no_args_is_help=True, help="Be walked through the site's own procedure.")
_CHAT_SECONDS = 90  # The appliance gives up first, and says why.
GuideId = Annotated[
    str, typer.Argument(metavar="[GUIDE]", help="Your latest, if left out.", show_default=False)
]
InGuide = Annotated[str, typer.Option("--guide", help="Your latest, if left out.", show_default=False)]
Audio = Annotated[Path | None, typer.Option(help="A recording, in place of typed words.")]
Why = Annotated[str, typer.Option(help="The reason, which goes into the handover.")]
StepNumber = Annotated[str, typer.Argument(metavar="STEP", help="Its number in the procedure.")]


@app.command()
def start(
    situation: Annotated[str, typer.Argument(help="What is happening.", show_default=False)] = "",
    audio: Audio = None,
    collection: Annotated[str, typer.Option(help="Let its members read the guide and carry it on.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Find the procedure in force for a situation, and show its first step."""
    if audio:
        guide = _speak(pb.GuideFile(collection=collection), audio, situation)
    else:
        request = pb.StartGuideRequest(situation=situation, collection=collection)
        guide = terminal.client().guides.StartGuide(request)
    guide_view.show(guide, as_json, checklist=True)


@app.command("rm")
def remove(guide_id: Annotated[str, typer.Argument(metavar="GUIDE")], as_json: terminal.Json = False) -> None:
    """Erase a guide, with its photographs. Its handovers are tasks, and stay."""
    retention.erase("guide", guide_id, as_json=as_json)


@app.command("next")
def next_step(
    guide_id: GuideId = "",
    answer: Annotated[str, typer.Option(help="Where the step asks: yes, no, again or a case's figure.")] = "",
    skip: Annotated[str, typer.Option(metavar="WHY", help="Skip the step, for this reason.")] = "",
    note: Annotated[str, typer.Option(help="A remark, such as the reading.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Record the current step as done, answered or skipped, and show the next."""
    if guide_id.lower() in ("yes", "no", "done", "again") and not answer:
        guide_id, answer = "", guide_id
    why = "; ".join(filter(None, [skip, note]))
    request = pb.TakeStepRequest(guide=guide_id, answer="skip" if skip else answer, why=why)
    guide_view.show(terminal.client().guides.TakeStep(request), as_json)


@app.command()
def choose(
    choice: Annotated[int, typer.Argument(help="From 1; or 0 for none of them.", min=0, max=9)],
    guide_id: InGuide = "",
    as_json: terminal.Json = False,
) -> None:
    """Take one of the procedures that the guide offers."""
    request = pb.ChooseProcedureRequest(guide=guide_id, choice=choice)
    guide_view.show(terminal.client().guides.ChooseProcedure(request), as_json, checklist=True)


@app.command()
def say(
    words: Annotated[str, typer.Argument(show_default=False)] = "",
    audio: Audio = None,
    guide_id: InGuide = "",
    as_json: terminal.Json = False,
) -> None:
    """Answer the guide's questions, or log a fact. A fact may propose a tick, but never makes one."""
    if audio:
        guide = _speak(pb.GuideFile(guide=guide_id or _get("").id), audio, words)
    else:
        guide = terminal.client().guides.TellGuide(pb.GuideWords(guide=guide_id, text=words))
    guide_view.show(guide, as_json)


@app.command()
def tick(step: StepNumber, guide_id: InGuide = "", as_json: terminal.Json = False) -> None:
    """Confirm that a step is done, even ahead of its turn."""
    guide_view.show(_take(guide_id, step, "done", ""), as_json)


@app.command()
def goto(step: StepNumber, why: Why = "", guide_id: InGuide = "", as_json: terminal.Json = False) -> None:
    """Go to another step, such as after a wrong answer."""
    guide_view.show(_take(guide_id, step, "jump", why), as_json)


@app.command()
def ask(question: str, guide_id: InGuide = "", as_json: terminal.Json = False) -> None:
    """Ask about the procedure or the situation. The answer is a cited quote."""
    guide = terminal.client().guides.AskInGuide(
        pb.GuideWords(guide=guide_id, text=question), timeout=_CHAT_SECONDS
    )
    guide_view.show(guide, as_json)


@app.command()
def attach(photograph: Path, guide_id: InGuide = "", as_json: terminal.Json = False) -> None:
    """Keep a photograph with the guide. It goes into the handover's packet."""
    client = terminal.client()
    guide = client.upload(client.guides.AttachToGuide, pb.GuideFile(guide=guide_id), photograph)
    guide_view.show(guide, as_json)


@app.command()
def show(guide_id: GuideId = "", as_json: terminal.Json = False) -> None:
    """Show where a guide stands, with its checklist."""
    guide_view.show(_get(guide_id), as_json, checklist=True)


@app.command("list")
def list_guides(as_json: terminal.Json = False) -> None:
    """List the guides that you may read, newest first."""
    guides = list(terminal.all_pages(terminal.client().guides.ListGuides, pb.ListGuidesRequest(), "guides"))
    if as_json:
        terminal.print_json({"guides": [guide_view.as_json(guide) for guide in guides]})
        return
    terminal.table(
        ["Guide", "Started (UTC)", "By", "State", "Procedure", "Situation"],
        ([g.id, g.started_at[:16], g.owner, g.state, g.procedure.title or None, g.situation] for g in guides),
    )


@app.command()
def handover(
    guide_id: GuideId = "",
    to: Annotated[str, typer.Option(help="Who takes over.")] = "",
    lesson: Annotated[str, typer.Option(help="One lesson for review.")] = "",
    out: Annotated[
        Path | None, typer.Option(help="The packet to write. handover-TASK.zip if left out.")
    ] = None,
    encrypt_to: Annotated[
        str, typer.Option(metavar="KEY", help="The recipient's age or SSH public key.")
    ] = "",
    draft: Annotated[bool, typer.Option("--draft", help="Stop before confirming, to read it first.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Write the shift handover, confirm it in your name, and save its packet."""
    from bundwall.encrypting import encrypt, recipient

    key, client = recipient(encrypt_to) if encrypt_to else None, terminal.client()
    guide = _get(guide_id)
    task = client.guides.HandOverGuide(pb.HandOverGuideRequest(guide=guide.id, recipient=to, lesson=lesson))
    task = task_view.follow_with_progress(task.id)
    if task.signer == "requester" and not draft:
        client.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
        task = task_view.follow_with_progress(task.id, after=task.last_event)
    if "packet.zip" not in task.files:
        terminal.say("Nothing is saved until it is signed.", stderr=True)
        task_view.show(task, None, as_json, guide=guide.id)
        return
    packet, name = client.download(task.id, "packet.zip"), f"handover-{task.id}.zip{'.age' * bool(key)}"
    path = out / name if out and (out.is_dir() or not out.suffix) else out or Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encrypt(packet, key) if key else packet)
    if as_json:
        terminal.print_json(guide_view.as_json(guide) | {"task": task.id, "packet": str(path)})
        return
    opening = (
        f"age -d -i KEY {path} > packet.zip && bundwall verify packet.zip"
        if key
        else f"bundwall verify {path}"
    )
    terminal.say(f"{task.headline}\nSaved {path}. Its handover.docx is confirmed by {task.decided_by}.")
    terminal.say(f"Next: bundwall key > key.pem && {opening} --key key.pem")


def _get(guide_id: str) -> pb.Guide:
    return terminal.client().guides.GetGuide(pb.GetGuideRequest(guide=guide_id))


def _speak(first: pb.GuideFile, audio: Path, typed: str) -> pb.Guide:
    if typed:
        raise InvalidInput("WORDS_AND_AUDIO", "Give either words or --audio.")
    client = terminal.client()
    with terminal.working(f"Listening to {audio.name}"):
        return client.upload(client.guides.SpeakToGuide, first, audio)


def _take(guide_id: str, label: str, answer: str, why: str) -> pb.Guide:
    guide = _get(guide_id)
    positions = {shown: position for position, shown in guide_view.labels(guide).items()}
    if label not in positions:
        raise InvalidInput("NO_SUCH_STEP", f"There is no step {label}.", "See `bundwall guide show`.")
    request = pb.TakeStepRequest(guide=guide.id, step=positions[label], answer=answer, why=why)
    return terminal.client().guides.TakeStep(request)
