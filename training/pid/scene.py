"""One square of a drawing, as a plotter or a scanner would give it, with its symbols."""

from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from training.pid import equipment, fittings
from training.pid.canvas import Canvas, bounds, turn
from training.pid.figure import Figure, Points, arc
from training.pid.piping import Piping

SIZE = 256
# Each one's weight, and its least and greatest length in bubbles.
LARGE = {
    equipment.drum: (5, 2.5, 16),
    equipment.stepped_vessel: (1.4, 3, 10),
    equipment.tank: (1.6, 1.6, 9),
    equipment.machine: (1, 1.2, 8),
    equipment.exchanger: (3, 1.5, 8),
    equipment.pump: (3.5, 1.1, 4),
    fittings.connector: (5, 2.5, 5.5),
    fittings.reference: (1, 1, 1.4),
}


def draw_scene(seed: int, distant: bool) -> tuple[NDArray[np.uint8], list[tuple[str, Points]]]:
    """Ink from 0 to 255. A distant scene is so reduced that only its equipment can be made out."""
    chance = Random(seed)
    canvas = Canvas(chance, SIZE, chance.uniform(9, 19) if distant else 27 * 2.3 ** chance.random())
    piping = Piping(canvas)
    if chance.random() < 0.28:
        _clutter(canvas)
    for _ in range(chance.choice([3, 5, 7] if distant else [0, 1, 1, 2, 2])):
        _large_symbol(canvas, piping)
    for _ in range(3 if distant else 5):
        piping.run(_spot(canvas), chance.choice([0, 90, 180, 270] * 5 + [45, 135, 60, 300]), 7)
    piping.branches()
    if chance.random() < (0.7 if distant else 0.25):
        _loop(canvas)
    for _ in range(chance.randint(1, 4)):
        height = canvas.letter * chance.choice([1, 1, 1.6, 2, 3])
        canvas.write(canvas.words(chance.randint(1, 16)), _spot(canvas), height, chance.choice([0, 0, -90]))
    return _scanned(
        chance, cv2.resize(canvas.ink, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    ), canvas.symbols


def _spot(canvas: Canvas) -> Points:
    return np.array([canvas.chance.uniform(0, SIZE), canvas.chance.uniform(0, SIZE)])


def _large_symbol(canvas: Canvas, piping: Piping) -> None:
    chance = canvas.chance
    make = chance.choices(list(LARGE), [weight for weight, *_ in LARGE.values()])[0]
    _, least, most = LARGE[make]
    figure = make(chance)
    is_block_arrow = make is fittings.connector and not figure.captions
    half = canvas.unit * (
        chance.uniform(0.45, 0.8) if is_block_arrow else least * (most / least) ** chance.random() / 2
    )
    lying = make in (fittings.connector, fittings.reference, equipment.pump) and chance.random() < 0.92
    angle, mirror = 0 if lying else chance.choice([0, 90]), chance.choice([-1, 1])
    frame = np.diag([mirror, 1]) @ turn(angle) * half
    reach = np.minimum(np.abs(bounds(np.concatenate(figure.outlines) @ frame))[2:], SIZE / 2)
    at = reach + _spot(canvas) / SIZE * (SIZE - 2 * reach)
    if reach.max() >= SIZE / 2:  # Too large for the scene, so any part of it may show.
        at = _spot(canvas) * 2 - SIZE / 2
    if figure.ports and chance.random() < 0.4:
        figure.captions.clear()
    if not canvas.place(figure, at, frame):
        return
    if make is fittings.connector:
        end = chance.choice([-1, 1])
        piping.run(at + frame[0] * end, angle + (0 if end * mirror > 0 else 180), 2)
    flanged = chance.random() < 0.75
    for x, y, heading in chance.sample(figure.ports, min(len(figure.ports), chance.randint(2, 6))):
        start, heading = np.array([x, y]) @ frame + at, angle + (heading if mirror > 0 else 180 - heading)
        piping.nozzle(start, heading) if flanged else piping.run(start, heading, 2)


def _loop(canvas: Canvas) -> None:
    """Pipes that close a rectangle, which is no tank."""
    chance, box = canvas.chance, bounds(np.array([_spot(canvas), _spot(canvas)]))
    x0, y0, x1, y1 = box
    over = [canvas.unit * chance.choice([0, 0, 2, 9]) for _ in range(5)]
    sides = np.array(
        [
            [(x0 - over[0], y0), (x1 + SIZE, y0)],
            [(x0 - over[1], y1), (x1 + over[2], y1)],
            [(x0, y0 - over[3]), (x0, y1 + SIZE)],
            [(x1, y0), (x1, y1 + over[4])],
        ]
    )
    width = canvas.unit * chance.uniform(0.03, 0.09)
    canvas.stroke([side for side in sides if not canvas.hits_symbol(bounds(side, 1))], width)


def _clutter(canvas: Canvas) -> None:
    """What else a sheet holds: tables, notes, the border, logos, clouds and sketches."""
    chance, (x, y), letter = canvas.chance, _spot(canvas) * 0.9 - 30, canvas.letter
    kind = chance.choices(["table", "notes", "border", "logo", "sketch"], [4, 3, 2.5, 1, 2.5])[0]
    figure = Figure()
    if kind in ("table", "notes"):
        tall, wide = (
            letter * chance.uniform(1.2, 7 if kind == "table" else 1.8),
            letter * chance.uniform(7, 30),
        )
        gap, corner = chance.choice([(0, 0), (0, 0), (letter * 0.4, letter * 0.5)])
        for top in y + tall * np.arange(min(chance.randint(1, 9), 1 + int(SIZE / tall))):
            for left in x + wide * np.arange(chance.randint(2, 3)):
                if kind == "table":
                    half = (tall - gap) / 2
                    figure.capsule(left + corner, left + wide - gap - corner, half, corner / 2 + 0.01, top)
                text = canvas.words(chance.randint(2, int(wide / letter)))
                canvas.write(text, np.array([left + wide / 2, top]), letter, anywhere=True)
    elif kind == "border":
        frame, step = turn(chance.choice([0, 90])), canvas.unit * chance.uniform(2, 5)
        canvas.stroke([np.array([[-SIZE, 0], [SIZE, 0]]) @ frame + (x, y)], canvas.unit * 0.13)
        mark = Figure().shape((-0.4, -0.7), (0.4, -0.7), (0, 0), solid=True).bar(0, 1)
        canvas.place(mark, np.array([x, y]) + frame[0] * step, frame * canvas.unit, anywhere=True)
        canvas.write(
            canvas.words(1), np.array([x, y]) + np.array([-step / 2, -letter * 1.7]) @ frame, letter * 1.4
        )
        canvas.stroke([np.array([[-SIZE, -letter * 3], [SIZE, -letter * 3]]) @ frame + (x, y)])
    elif kind == "logo":
        for _ in range(3):
            canvas.fill([np.array([_spot(canvas) * 0.4 + (x, y) for _ in range(5)])])
        canvas.write(canvas.words(6), np.array([x, y]), letter * 5, anywhere=True)
    else:
        radius = canvas.unit * chance.uniform(1.2, 4)
        for angle in range(0, 360, chance.choice([20, 30, 45])):
            rim = arc(x, y, radius, angle, angle + 14)
            figure.line(
                *chance.choice(
                    [rim, [(x, y), *rim, (x, y)], arc(*rim[0], radius / 5, angle - 90, angle + 90)]
                )
            )
    if figure.outlines:
        canvas.stroke(figure.outlines, canvas.thin * chance.choice([1, 1, 2.5]))


def _scanned(chance: Random, ink: NDArray[np.uint8]) -> NDArray[np.uint8]:
    picture = ink.astype(np.float32) * chance.uniform(0.8, 1.35)
    if chance.random() < 0.7:
        picture = cv2.GaussianBlur(picture, (5, 5), chance.uniform(0.3, 0.95))
    if chance.random() < 0.2:
        noise = np.random.default_rng(chance.getrandbits(32))
        picture += noise.standard_normal(ink.shape, np.float32) * chance.uniform(3, 16)
        picture[noise.random(ink.shape, np.float32) < chance.choice([0, 0.002])] = 200
        if chance.random() < 0.25:
            picture = (picture > 70) * np.float32(255)
    return picture.clip(0, 255).astype(np.uint8)
