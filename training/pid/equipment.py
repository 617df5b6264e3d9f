"""Vessels, exchangers and pumps, each about two units long."""

from random import Random

import numpy as np

from training.pid.figure import Figure, arc


def _with_ports(figure: Figure, chance: Random, body: float, half: float) -> Figure:
    figure.ports += [(-1, 0, 180), (1, 0, 0)]
    for side in (-1, 1):
        figure.ports += [(chance.uniform(-body, body), side * half, side * 90) for _ in range(3)]
    return figure


def drum(chance: Random) -> Figure:
    half = chance.uniform(0.14, 0.62)
    bulge = half * chance.uniform(0.25, 1)
    body = 1 - bulge
    figure = Figure("vessel", captions=[(0, 0, 0.7)])
    flat = chance.random() < 0.3
    if flat:
        head = arc(body, 0, bulge, -90, 90, half)
        cone = [(body, -half), (1, 0), (body, half)]
        figure.shape((-1, -half), *chance.choice([head, head, cone]), (-1, half))
        if chance.random() < 0.5:
            figure.box(-1.05, -half * 1.15, -1, half * 1.15)
    else:
        figure.capsule(-body, body, half, bulge)
    if chance.random() < 0.65:
        figure.bar(body, half).bar(-1 if flat else -body, half)
    if chance.random() < 0.3:
        _stand(figure, chance, body, half)
    inside = chance.random()
    if inside < 0.12:
        for tray in range(-3, 4):
            figure.line((tray * body / 4, -half), (tray * body / 4, half * chance.choice([0.6, 1])))
    elif inside < 0.2:
        figure.line((-0.4, -half), (0.4, half), (0.4, -half), (-0.4, half), (-0.4, -half))
    elif inside < 0.35:
        figure.bar(chance.uniform(-body, body), half)
    elif inside < 0.45:
        figure.line((-1, half / 2), (0.7, half / 2))
    return _with_ports(figure, chance, body, half)


def _stand(figure: Figure, chance: Random, body: float, half: float) -> None:
    """Legs if it is upright, saddles if it lies."""
    if chance.random() < 0.5:
        for y in (-half, half):
            figure.supports += [
                np.array([(body, y), (1.15, y)]),
                np.array([(1.15, y - 0.05), (1.15, y + 0.05)]),
            ]
    else:
        low = half + chance.uniform(0.08, 0.3)
        for x in (-body * 0.7, body * 0.7):
            figure.supports.append(
                np.array([(x - 0.05, half), (x - 0.05, low), (x + 0.05, low), (x + 0.05, half)])
            )


def stepped_vessel(chance: Random) -> Figure:
    half, neck = chance.uniform(0.18, 0.3), chance.uniform(0.1, 0.6)
    figure, wide = Figure("vessel"), half * chance.uniform(1.2, 1.5)
    if chance.random() < 0.25:
        figure.shape((-1, -half), *arc(1 - half, 0, half, -90, 90), (-1, half)).bar(1 - half, half).bar(
            0.4, half
        )
        figure.box(-0.35, half * 0.7, -0.25, half * 1.5).box(-0.35, -half * 0.7, -0.25, -half * 1.5)
    elif chance.random() < 0.5:
        figure.box(-1, -half, neck, half).box(neck, -wide, 0.8, wide).box(0.8, -half * 0.7, 1, half * 0.7)
    else:
        foot, head = arc(half - 1, 0, half, 90, 270), arc(1 - wide, 0, wide, -90, 90)
        figure.shape(*foot, (neck - 0.1, -half), (neck, -wide), *head, (neck, wide), (neck - 0.1, half))
        figure.bar(neck - 0.1, half).bar(half - 1, half)
    figure.ports += [(1, 0, 0), (-1, 0, 180), (-0.3, half, 90), (-0.5, -half, -90)]
    return figure


def tank(chance: Random) -> Figure:
    half = chance.uniform(0.4, 1)
    figure = Figure("vessel", captions=[(0, 0, 0.9)])
    if chance.random() < 0.2:
        figure.circle(0, 0, 1).circle(0, 0, chance.choice([1, 0.8]))
        figure.ports += [(x, y, 45 * turn) for turn, (x, y) in enumerate(_compass(1))]
        return figure
    return _with_ports(figure.box(-1, -half, 1, half), chance, 0.8, half)


def _compass(radius: float) -> list[tuple[float, float]]:
    return [arc(0, 0, radius, angle, angle)[0] for angle in range(0, 360, 45)]


def exchanger(chance: Random) -> Figure:
    figure, half = Figure("other exchanger"), chance.uniform(0.17, 0.32)
    style = chance.choices(["shell", "tubes", "plate", "round"], [7, 1.5, 1.5, 2])[0]
    if style == "round":
        figure.circle(0, 0, 1).line((-1, 0), (-0.5, 0), (-0.25, -0.5), (0.25, 0.5), (0.5, 0), (1, 0))
        figure.ports += [(-1, 0, 180), (1, 0, 0), (0, 1, 90), (0, -1, -90)]
        return figure
    figure.box(-1, -half, 1, half)
    sheet = chance.uniform(0.65, 0.85)
    if style == "shell":
        gap = chance.uniform(0.02, 0.045)
        figure.captions.append((0, 0, 1))
        for x in (-1, -sheet, gap - sheet, sheet - gap, sheet, 1):
            figure.bar(x, half * 1.18)
    elif style == "tubes":
        figure.bar(-sheet, half).bar(sheet, half)
        for y in (-0.6, -0.2, 0.2, 0.6):
            figure.line((-sheet, y * half), (sheet, y * half))
    else:
        figure.line((-sheet, -half), (sheet, half), (sheet, -half), (-sheet, half), (-sheet, -half))
        figure.bar(0, half).bar(-sheet / 2, half).bar(sheet / 2, half)
    return _with_ports(figure, chance, 0.9, half)


def machine(chance: Random) -> Figure:
    """A turbine or compressor, a cooling tower, or a box with something in it."""
    figure, half = Figure("other machine"), chance.uniform(0.45, 1)
    match chance.randrange(4):
        case 0 | 1:
            narrow = half * chance.uniform(0.3, 0.7)
            waist = [(0.0, narrow)] if chance.random() < 0.25 else []
            side = [(-1, half if waist else narrow), *waist, (1, half)]
            figure.shape(*side, *[(x, -y) for x, y in reversed(side)]).captions.append((0, 0, 0.8))
            figure.ports += [(-1, 0, 180), (1, 0, 0), (1, half, 90), (-1, -side[0][1], -90)]
            return figure
        case 2:
            figure.line((-1, -half), (1, half)).line((-1, half), (chance.choice([1, 0]), -half))
        case _:
            for step in np.arange(-1, 0.8, chance.uniform(0.15, 0.3)):
                figure.line((step, -half), (step + 0.2, half)).line((step + 0.2, -half), (step, half))
    return _with_ports(figure.box(-1, -half, 1, half), chance, 0.8, half)


def pump(chance: Random) -> Figure:
    figure = Figure("pump", ports=[(-1, 0, 180), (1, 0, 0)])
    match chance.choices(range(6), [3, 4, 2, 1, 1, 1])[0]:
        case 0:
            figure.circle(0, 0, 1).line((0, -1), (1, 0), (0, 1))
            figure.line((chance.choice([-1, -0.4]), 0), (chance.choice([1, 0.3]), 0))
        case 1:
            throat = chance.uniform(-0.5, -0.25)
            figure.line((1.3, -1), *arc(0, 0, 1, 270, -20), (1.3, throat), (1.3, -1))
            if chance.random() < 0.7:
                figure.line((-0.6, 0.8), (-0.95, 1.3), (0.95, 1.3), (0.6, 0.8))
            if chance.random() < 0.6:
                figure.circle(0, 0, chance.uniform(0.15, 0.5))
            figure.ports = [(-1, 0, 180), (1.3, (throat - 1) / 2, 0)]
        case 2:
            half = chance.uniform(0.2, 0.3)
            figure.capsule(-0.85, -0.05, half, 0.15).capsule(0.35, 0.88, half, 0.1)
            figure.bar(0.35, half).bar(0.88, half).box(0.1, -0.04, 0.25, 0.04)
            figure.box(-1, half + 0.06, 1, half + 0.13).box(-0.8, half, -0.1, half + 0.06)
            figure.ports = [(-0.75, -half, -90), (-0.2, -half, -90)]
        case 3:
            figure.capsule(-0.4, 0.4, 0.55, 0.55).circle(-0.4, 0, 0.42).circle(0.4, 0, 0.42)
            figure.ports = [(0, -0.55, -90), (0, 0.55, 90)]
        case 4:
            steps = [(-0.3, -1), (-0.3, -0.35), (0.3, -0.35), (0.3, 0.3), (1, 0.3), (1, 1), (-1, 1)]
            figure.shape((-1, -1), *steps).ports[1] = (1, 0.65, 0)
        case _:
            figure.circle(0, 0, 1).line((-0.6, -0.8), (0.95, -0.3)).line((-0.6, 0.8), (0.95, 0.3))
    return figure
