"""E-mail, as EML or Outlook's MSG: the headers and body on the first page, then each attachment's pages."""

import email
import email.policy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from typing import cast

from bundwall.errors import InvalidInput, OverLimit
from bundwall.v1.intake_pb2 import Cell, Document, Page
from bundwall_services.intake.blocks import add_line
from bundwall_services.intake.formats.flow import Flow
from bundwall_services.intake.formats.runs import Run
from bundwall_services.intake.reading import read_source
from bundwall_services.intake.source import Source, decode

MAX_ATTACHMENTS = 100
MAX_NESTING = 3
PAST_THE_LIMIT = f"Attachments past the limit of {MAX_ATTACHMENTS}, nested {MAX_NESTING} deep, were not read."
LARGEST_LOGO_BYTES = 15_000
HEADERS = ("From", "To", "Cc", "Date")
# They are only shown, and Python's parsers of addresses and dates fail on some malformed ones.
_HEADER_TYPES = HeaderRegistry()
for _name in HEADERS:
    _HEADER_TYPES.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = email.policy.default.clone(header_factory=_HEADER_TYPES)


@dataclass
class _Mail:
    subject: str
    headers: dict[str, str]
    # Each with whether it is HTML.
    bodies: list[tuple[str, bool]]
    attachments: list[tuple[str, bytes]]


def read(source: Source, document: Document) -> None:
    mail = _outlook(source.content) if document.format == "msg" else _internet(source.content)
    flow = Flow(source, document)
    flow.paragraph([Run(_valid(mail.subject))], heading=1)
    for name, value in mail.headers.items():
        flow.paragraph([Run(_valid(f"{name}: {value}") if value else "")])
    for body, is_html in mail.bodies:
        if is_html:
            from bundwall_services.intake.formats.html import write_html

            write_html(source, body, flow)
        else:
            for paragraph in _valid(body).replace("\r\n", "\n").split("\n\n"):
                flow.paragraph([Run(paragraph)])
    for name, content in mail.attachments:
        source.spent["attachments"] += 1
        if source.depth >= MAX_NESTING or source.spent["attachments"] > MAX_ATTACHMENTS:
            document.pages[0].warnings.append(PAST_THE_LIMIT)
            return
        name = " ".join(_valid(name).split())[-200:] or "unnamed"
        try:
            _attach(replace(source, name=name, content=content, depth=source.depth + 1), document)
        except (InvalidInput, OverLimit) as refusal:
            document.pages[0].warnings.append(f"An attachment was not read: {refusal.message}")
        source.check_pages(len(document.pages))


def _valid(text: str) -> str:
    """Bytes that were sent with no character set, or the wrong one, arrive as lone surrogates."""
    return text.encode(errors="replace").decode()


def _attach(source: Source, document: Document) -> None:
    attached = read_source(source)
    document.models.update(attached.models)
    for page in attached.pages:
        joined = document.pages.add(title=" / ".join(filter(None, [source.name, page.title])))
        if page.number == 1:
            add_line(joined, [Cell(text=f"Attachment: {source.name}")], heading=1)
        joined.blocks.extend(page.blocks)
        joined.warnings.extend(page.warnings)
        _forget_boxes(joined)


def _forget_boxes(page: Page) -> None:
    """There is no picture of an attachment's page for them to lie on."""
    for block in page.blocks:
        for cell in (*block.line.cells, *(cell for row in block.table.rows for cell in row.cells)):
            cell.ClearField("box")


def _internet(content: bytes) -> _Mail:
    message = email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=_POLICY)
    mail = _Mail(str(message["Subject"] or ""), {name: str(message[name] or "") for name in HEADERS}, [], [])
    for part in _shown_parts(message):
        if encoding := part["Content-Transfer-Encoding"]:  # With a space after it, it would not be decoded.
            part.replace_header("Content-Transfer-Encoding", encoding.strip())
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            mail.attachments.append((name or "forwarded message", part.get_content().as_bytes()))
        elif kind in ("text/plain", "text/html") and not (name or part.is_attachment()):
            payload = cast(bytes, part.get_payload(decode=True))
            # A body that is not in the character set that it names must not be lost.
            body = decode(payload, part.get_content_charset()) or payload.decode("cp1252", "replace")
            mail.bodies.append((body, kind == "text/html"))
        elif not part.is_multipart() and "signature" not in kind:
            payload = cast(bytes, part.get_payload(decode=True))
            if not (part["Content-ID"] and kind.startswith("image/") and len(payload) < LARGEST_LOGO_BYTES):
                mail.attachments.append((name or "", payload))
    return mail


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, only the last is shown: the others could say something else unseen."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = cast(list[EmailMessage], list(part.iter_parts()))
    if part.get_content_subtype() == "alternative":
        inner = [each for each in inner if each.get_content_type() != "text/calendar"][-1:]
    elif part.get_content_subtype() == "related":
        inner = [each for each in inner if each.get_content_subtype() not in ("css", "javascript")]
    for each in inner:
        yield from _shown_parts(each)


def _outlook(content: bytes) -> _Mail:
    from oxmsg import Message

    message = Message.load(content)
    recipients = ", ".join(recipient.email_address or recipient.name for recipient in message.recipients)
    headers = {"From": message.sender or "", "To": recipients, "Date": str(message.sent_date or "")}
    body = (message.html_body, True) if message.html_body else (message.body or "", False)
    attachments = [(each.file_name or "", each.file_bytes or b"") for each in message.attachments]
    return _Mail(message.subject or "", headers, [body], attachments)
