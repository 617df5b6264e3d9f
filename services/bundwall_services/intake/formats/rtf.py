"""Rich Text Format. The libraries that read it give neither its tables nor which text is hidden."""

import codecs
import re
from dataclasses import dataclass, field, replace

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.flow import Flow, FlowCell
from bundwall_services.intake.formats.looks import WHITE, Colour, Look
from bundwall_services.intake.formats.runs import LINE_END, SYMBOL_FONT_SIGNS, Run
from bundwall_services.intake.source import Source

TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|(?P<hex>(?:\\'[0-9a-fA-F]{2}[\r\n]*)+)"
    rb"|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.S,
)
NOT_TEXT = re.compile(
    r"fonttbl|colortbl|stylesheet|info|pict|objdata|fldinst|nonshppict|nonesttables|shprslt|sp|xe|tc|deleted"
)
MARGINS = re.compile(r"(header|footer)[lrf]?")
CHARACTERS = {"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "nestcell": " "}
CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "nestrow": "\n"}
CHARACTERS |= {"~": " ", "_": "-", "\\": "\\", "{": "{", "}": "}", "emspace": " ", "enspace": " "}
SWITCHES = {"v": "hidden", "strike": "struck", "striked": "struck", "super": "raised"}
CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 204: 1251, 238: 1250}
SYMBOL_FONT = 2  # Its character set.
BODY_TEXT = 9  # The outline level of a paragraph that is no heading.


@dataclass
class _Group:
    look: Look = field(default_factory=Look)
    # Set where the group holds no text, to what it holds.
    skipped: str = ""
    margin: bool = False
    in_table: bool = False
    shaded: bool = False
    heading: int = 0
    font: int = 0
    # How many bytes follow each Unicode character for older programs.
    stand_ins: int = 1


def read(source: Source, document: Document) -> None:
    if not _Reader(Flow(source, document)).read(source.content):
        raise source.damaged()


class _Reader:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._group = _Group()
        self._code_page, self._to_skip, self._previous = 1252, 0, ""
        self._character_sets: dict[int, int] = {}
        self._outline_levels: dict[int, int] = {}
        self._defining = 0
        self._colours: list[Colour | None] = []
        self._channels: list[int] = []
        self._runs: list[Run] = []
        self._cells: list[list[Run]] = []
        # Each cell's right edge, and each row's.
        self._edges: list[int] = []
        self._rows: list[tuple[list[list[Run]], list[int]]] = []
        self._shaded_row = False

    def read(self, content: bytes) -> bool:
        """Gives False if the file ends before its last brace."""
        outer: list[_Group] = []
        position = content.index(b"{")
        while token := TOKEN.match(content, position):
            position = token.end()
            if token["brace"] == b"{":
                outer.append(replace(self._group))
            elif token["brace"]:
                if len(outer) == 1 or (self._group.margin and not outer[-1].margin):
                    self._group.in_table = False
                    self._end_paragraph()
                self._group, self._to_skip = outer.pop(), 0
                if not outer:
                    return True
            elif token["word"] == b"bin":
                position += max(int(token["number"] or 0), 0)
            elif name := token["word"] or token["symbol"]:
                self._obey(name.decode("latin-1"), int(token["number"] or 1))
            elif token["hex"]:
                self._add_bytes(bytes.fromhex(token["hex"].replace(b"\\'", b"").decode()))
            else:
                self._add_bytes(token["text"].translate(None, b"\r\n"))
        return False

    def _obey(self, word: str, number: int) -> None:
        group, optional, self._previous = self._group, self._previous == "*", word
        if group.skipped:
            self._define(word, number)
        elif NOT_TEXT.fullmatch(word) or (optional and word not in ("footnote", "shpinst")):
            group.skipped = word
        elif word in CHARACTERS:
            self._add_text(CHARACTERS[word])
        elif word == "u":
            self._add_text(chr(number % 0x10000))
            self._to_skip = group.stand_ins
        elif word in ("par", "sect", "page", "\n", "\r"):
            self._end_paragraph()
            if word == "page":
                self._flow.break_page()
        elif MARGINS.fullmatch(word):
            group.margin, group.in_table = True, False
        elif word == "footnote":
            self._add_text(" ")
        else:
            self._set_look(word, number)
            self._set_paragraph(word, number)
            self._build_table(word, number)

    def _define(self, word: str, number: int) -> None:
        if self._group.skipped == "colortbl" and word in ("red", "green", "blue"):
            self._channels.append(number)
        elif (self._group.skipped, word) in (("fonttbl", "f"), ("stylesheet", "s")):
            self._defining = number
        elif (self._group.skipped, word) == ("fonttbl", "fcharset"):
            self._character_sets[self._defining] = number
        elif (self._group.skipped, word) == ("stylesheet", "outlinelevel"):
            self._outline_levels[self._defining] = number

    def _set_look(self, word: str, number: int) -> None:
        group = self._group
        if word in SWITCHES:
            group.look = group.look._replace(**{SWITCHES[word]: bool(number)})  # type: ignore[arg-type]
        elif word == "nosupersub":
            group.look = group.look._replace(raised=False)
        elif word == "plain":
            group.look = Look()
        elif word == "fs":
            group.look = group.look._replace(points=number / 2)
        elif word == "cf":
            group.look = group.look._replace(colour=self._colour(number))
        elif word in ("highlight", "cb", "chcbpat"):
            group.look = group.look._replace(background=self._colour(number) or WHITE)
        elif word == "f":
            group.font = number
        elif word == "uc":
            group.stand_ins = number
        elif word == "ansicpg" and number:
            self._code_page = number

    def _set_paragraph(self, word: str, number: int) -> None:
        group = self._group
        if word == "pard":
            group.in_table, group.shaded, group.heading = False, False, 0
        elif word == "intbl":
            group.in_table = True
        elif word in ("outlinelevel", "s"):
            level = self._outline_levels.get(number, BODY_TEXT) if word == "s" else number
            group.heading = level + 1 if 0 <= level < BODY_TEXT else 0
        elif word == "cbpat":
            group.shaded = self._colour(number) not in (None, WHITE)
        elif word == "pagebb":
            self._flow.break_page()

    def _build_table(self, word: str, number: int) -> None:
        if word == "trowd":
            self._edges, self._shaded_row = [], False
        elif word == "cellx":
            self._edges.append(number)
        elif word == "clcbpat":
            self._shaded_row |= self._colour(number) not in (None, WHITE)
        elif word == "cell":
            self._cells.append(self._take_runs())
        elif word == "row":
            self._rows.append((self._cells, self._edges))
            self._cells = []

    def _colour(self, index: int) -> Colour | None:
        return self._colours[index] if 0 <= index < len(self._colours) else None

    def _add_bytes(self, text: bytes) -> None:
        if self._group.skipped == "colortbl" and b";" in text:
            self._colours.append(tuple(self._channels) if len(self._channels) == 3 else None)
            self._colours += [None] * (text.count(b";") - 1)
            self._channels = []
        if self._group.skipped:
            return
        text, self._to_skip = text[self._to_skip :], max(self._to_skip - len(text), 0)
        character_set = self._character_sets.get(self._group.font, 0)
        decoded = codecs.decode(text, f"cp{CODE_PAGES.get(character_set, self._code_page)}", "replace")
        self._add_text(decoded.translate(SYMBOL_FONT_SIGNS) if character_set == SYMBOL_FONT else decoded)

    def _add_text(self, text: str) -> None:
        group = self._group
        on_shading = group.shaded or (group.in_table and self._shaded_row)
        self._runs.append((group.look._replace(background=None) if on_shading else group.look).run(text))

    def _take_runs(self) -> list[Run]:
        """A character beyond U+FFFF comes as two halves."""
        runs: list[Run] = []
        for run in filter(lambda run: run.text, self._runs):
            halved = runs and "\ud800" <= runs[-1].text[-1] < "\udc00"
            runs.append(Run(runs.pop().text + run.text, run.doubt) if halved else run)
        self._runs = []
        return [
            Run(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), d) for text, d in runs
        ]

    def _end_paragraph(self) -> None:
        if self._group.in_table:
            self._runs += LINE_END
            return
        if self._cells:
            self._build_table("row", 0)
        if self._rows:
            self._flow.table(_spanned(self._rows))
            self._rows = []
        self._flow.paragraph(self._take_runs(), self._group.heading, self._group.margin)


def _spanned(rows: list[tuple[list[list[Run]], list[int]]]) -> list[list[FlowCell]]:
    """A cell is as many columns wide as the widest row has edges within it."""
    columns = max((edges for _, edges in rows), key=len)
    table = []
    for cells, edges in rows:
        ends = [sum(column <= edge + 30 for column in columns) for edge in edges]
        widths = [max(end - start, 1) for start, end in zip([0, *ends], ends, strict=False)]
        table.append([FlowCell(*cell) for cell in zip(cells, widths + [1] * len(cells), strict=False)])
    return table
