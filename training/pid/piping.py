"""Pipes that wander over the canvas, with fittings, branches and instruments."""

import numpy as np

from training.pid import fittings
from training.pid.canvas import Canvas, bounds, turn
from training.pid.figure import Figure, Points, arc

# Each fitting's weight, and its half length as a share of a valve's.
FITTINGS = {
    fittings.block_valve: (10, 1),
    fittings.control_valve: (4, 1),
    fittings.check_valve: (3, 1.05),
    fittings.relief_valve: (2, 1),
    fittings.flange: (4, 0.21),
    fittings.orifice: (1.3, 0.42),
    fittings.reducer: (1.6, 0.65),
    fittings.strainer: (1, 1),
    fittings.special: (2, 0.9),
    fittings.meter: (0.7, 2.3),
}


class Piping:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._chance = canvas, canvas.chance
        self._valve = canvas.unit * self._chance.uniform(0.2, 0.38)
        self._single_bar_nozzles = self._chance.random() < 0.15
        self._branches: list[tuple[Points, float]] = []

    def nozzle(self, at: Points, heading: float) -> None:
        canvas, chance, ahead = self._canvas, self._chance, turn(heading)[0]
        end = at + ahead * canvas.unit * chance.uniform(0.15, 0.5)
        half = canvas.unit * chance.uniform(0.04, 0.07)
        figure = fittings.flange(chance)
        if self._single_bar_nozzles:
            figure.outlines.pop()
        if not canvas.place(figure, end + ahead * half, turn(heading) * half):
            return
        sides = (-1, 1) if chance.random() < 0.15 else (0,)
        canvas.stroke([np.array([at, end]) + turn(heading)[1] * half * 1.3 * side for side in sides])
        if chance.random() < 0.4:
            beside = end + turn(heading)[1] * canvas.unit * chance.choice([-0.45, 0.45])
            canvas.write(f"N{chance.randint(1, 14)}", beside, canvas.letter)
        end = end if self._single_bar_nozzles else end + ahead * half * 2
        use = chance.random()
        if use < 0.2:
            self._instruments(end, heading)
        elif use < 0.8:
            self.run(end, heading, 3)

    def run(self, at: Points, heading: float, legs: int) -> None:
        canvas, chance = self._canvas, self._chance
        width = canvas.thin if chance.random() < 0.35 else canvas.unit * chance.uniform(0.04, 0.1)
        for _ in range(legs):
            ahead = turn(heading)[0]
            length = chance.choice([canvas.unit * 0.15, canvas.unit * 0.4, 30, 60, 120])
            length *= chance.uniform(0.7, 1.4)
            end = at + ahead * length
            if canvas.hits_symbol(bounds(np.array([at + ahead * 4, end]), 1)):
                return
            if chance.random() < 0.58:
                at, heading = self._fitting(at, end, heading, width)
            else:
                canvas.stroke([np.array([at, end])], width)
                self._beside(at, end, heading, width)
                at, heading = end, heading + chance.choice([0, 90, -90])
            if not (-canvas.unit < at.min() and at.max() < canvas.size + canvas.unit):
                return

    def branches(self) -> None:
        for at, heading in self._branches[:3]:
            self.run(at, heading, 3)

    def _fitting(self, at: Points, end: Points, heading: float, width: float) -> tuple[Points, float]:
        """Draws the pipe up to `end` and a fitting there. Gives where the pipe goes on."""
        canvas, chance = self._canvas, self._chance
        make = chance.choices(list(FITTINGS), [weight for weight, _ in FITTINGS.values()])[0]
        half = self._valve * FITTINGS[make][1] * chance.uniform(0.9, 1.1)
        ahead, corner, side = turn(heading)[0], make is fittings.relief_valve, chance.choice([-1, 1])
        frame = np.diag([1 if corner else chance.choice([-1, 1]), side]) @ turn(heading) * half
        middle, figure = end + ahead * half, make(chance)
        placed = canvas.place(figure, middle, frame)
        canvas.stroke([np.array([at, end - ahead * width * 0.45 * placed])], width)
        if not placed:
            return end, heading
        is_worked_by_hand = figure.name in ("valve block", "other flange") and not figure.captions
        if chance.random() < (0.08 if is_worked_by_hand else 0.5):
            self._instruments(middle, heading + chance.choice([45, 135, -45, -135]) + chance.uniform(-15, 15))
        if chance.random() < 0.3:
            self._label(middle, heading, self._valve * 0.7, chance.randint(2, 9))
        heading += 90 * side * corner
        return middle + turn(heading)[0] * (half + width * 0.45), heading

    def _beside(self, at: Points, end: Points, heading: float, width: float) -> None:
        canvas, chance, frame = self._canvas, self._chance, turn(heading)
        middle, across = (at + end) / 2, heading + chance.choice([90, -90])
        length = float(np.linalg.norm(end - at))
        half = canvas.unit * chance.uniform(0.11, 0.19)
        if length > 2.2 * half and chance.random() < 0.55:
            spot = chance.choice([middle, end - frame[0] * half])
            figure = fittings.arrow(chance)
            figure.outlines = [outline * (1, max(1, width * 0.9 / half / 0.5)) for outline in figure.outlines]
            figure.solids = figure.outlines[: len(figure.solids)]
            canvas.place(figure, spot, frame * half * chance.choice([1, 1, 1, -1]), anywhere=True)
        elif length > canvas.unit / 2 and chance.random() < 0.2:
            canvas.place(self._line_mark(), middle, frame * half, anywhere=True)
        if length > canvas.unit and chance.random() < 0.6:
            self._label(middle, heading, width / 2, chance.randint(8, 24))
        if chance.random() < 0.25:
            self._instruments(middle, across)
        elif chance.random() < 0.4:
            self._branches.append((chance.choice([middle, end]), across))

    def _line_mark(self) -> Figure:
        """Ink that is no symbol: a thermowell, a dot, a signal's slashes, a hop, lagging, a slope."""
        return self._chance.choice(
            [
                Figure().circle(0, 0.3, 0.6),
                Figure().circle(0, 0, 0.6, solid=True),
                Figure().line((-0.9, 1), (0.1, -1)).line((0, 1), (1, -1)),
                Figure().line(*arc(0, 0, 1, 180, 360)).bar(0, 6),
                Figure().bar(0, 1),
                Figure(
                    outlines=[np.array([(x, y), (x + 0.6, y * 2)]) for x in range(-3, 3) for y in (-0.5, 0.5)]
                ),
                Figure().shape((-2, -2), (2, -2), (2, -3.3)),
            ]
        )

    def _label(self, at: Points, heading: float, clear: float, letters: int) -> None:
        canvas, chance = self._canvas, self._chance
        away = (clear + canvas.letter * chance.uniform(0.65, 1.3)) * chance.choice([-1, 1])
        angle = -90 if round(heading) % 180 == 90 else 0
        canvas.write(canvas.words(letters), at + turn(heading)[1] * away, canvas.letter, angle)

    def _instruments(self, at: Points, heading: float) -> None:
        canvas, chance, ahead = self._canvas, self._chance, turn(heading)[0]
        radius, figure = canvas.unit / 2, fittings.bubble(chance)
        length = canvas.unit * chance.uniform(0.25, 1.1)
        middle = at + ahead * (length + radius)
        if not canvas.place(figure, middle, np.eye(2) * radius):
            return
        wide = float(np.abs(figure.outlines[0][:, 0]).max())
        length -= radius * (wide - 1) * abs(ahead[0])
        cuts = np.linspace(0, length, 8 if chance.random() < 0.15 else 2)
        canvas.stroke([at + np.outer(cut, ahead) for cut in cuts.reshape(-1, 2)])
        step = turn(chance.choice([0, 180, 90, -90]))[0] * (wide, 1) * radius * chance.uniform(1.96, 2.08)
        for _ in range(chance.choice([0, 0, 1, 1, 2])):
            middle = middle + step
            if canvas.is_blank(bounds(np.array([middle]), radius * 0.85)):
                canvas.place(figure, middle, np.eye(2) * radius, anywhere=True)
