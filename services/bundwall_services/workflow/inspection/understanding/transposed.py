"""Turns upright a table that has a column for each location and a row for each survey."""

from itertools import groupby

from .dates import dates_in
from .figures import entry
from .text import Strip
from .vocabulary import WALL_WORDS, meanings

_WALLS = WALL_WORDS - {"minimum", "lowest"}


def upright(grid: list[Strip]) -> list[Strip]:
    if not any(_names_a_wall(strip) for strip in grid):
        return grid
    strips: list[Strip] = []
    for wide, run in groupby(grid, key=lambda strip: len(strip.filled) >= 3):
        for block in _blocks(list(run)):
            strips += _turned(block) if wide else block
    return strips


def _names_a_wall(strip: Strip) -> bool:
    if len(strip.filled) < 3:
        return False
    name, *others = strip.filled
    figures = sum(bool(entry(cell.text).figures) for cell in others)
    is_name = meanings(name.text) & _WALLS or dates_in(name.text)
    return bool(is_name) and figures >= 2 and figures * 2 > len(others) and "point" not in meanings(name.text)


def _blocks(run: list[Strip]) -> list[list[Strip]]:
    """A wide table is printed in several blocks, each starting with the same row of ids."""
    blocks: list[list[Strip]] = []
    for strip in run:
        if not blocks or (strip.filled and strip.filled[0].text == blocks[-1][0].cells[0].text):
            blocks.append([])
        blocks[-1].append(strip)
    return blocks


def _turned(block: list[Strip]) -> list[Strip]:
    walls = [strip for strip in block if _names_a_wall(strip)]
    if len(walls) < 2 or len(walls) * 4 < len(block):
        return block
    widest = max(len(strip.filled) for strip in walls)
    start = next(i for i, strip in enumerate(block) if len(strip.filled) >= widest - 2)
    top = block[start]
    if top in walls or sum(bool(meanings(cell.text) & _WALLS - {"measured"}) for cell in top.filled[1:]) >= 2:
        return block
    names = [strip.filled[0].text for strip in walls]
    if len(set(names)) < len(names):
        return block
    columns = zip(*(strip.cells for strip in block[start:]), strict=True)
    return [*block[:start], *(Strip(list(column), top.grid) for column in columns)]
