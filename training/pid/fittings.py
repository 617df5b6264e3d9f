"""Symbols that stand in a pipe. Each joins it at x = -1 and x = 1, with its proportions left to chance."""

from random import Random

from training.pid.figure import Figure, arc


def _bow_tie(chance: Random, name: str) -> Figure:
    figure, half = Figure(name), chance.uniform(0.45, 0.68)
    body = chance.choices(["gate", "shut", "half shut", "ball", "globe", "plug"], [10, 2, 0.5, 4, 2, 0.7])[0]
    if body == "ball":
        radius = chance.uniform(0.36, 0.52)
        figure.circle(0, 0, radius, solid=chance.random() < 0.1)
        for side in (-1, 1):
            near = side * radius * 0.87
            figure.line((near, -radius / 2), (side, -half), (side, half), (near, radius / 2))
        return figure
    figure.shape((0, 0), (-1, -half), (-1, half), solid=body in ("shut", "half shut"))
    figure.shape((0, 0), (1, -half), (1, half), solid=body == "shut")
    if body == "globe":
        figure.circle(0, 0, chance.uniform(0.18, 0.38), solid=True)
    if body == "plug":
        figure.shape((-0.35, 0), (0, -half), (0.35, 0), (0, half), solid=chance.random() < 0.5)
    return figure


def _butterfly(chance: Random, name: str) -> Figure:
    half = chance.uniform(0.45, 0.65)
    figure = Figure(name).bar(-1, half).bar(1, half).circle(0, 0, chance.uniform(0.14, 0.3), solid=True)
    if chance.random() < 0.3:
        return figure.box(-1, -half, 1, half).line((-0.5, half * 0.7), (0.5, -half * 0.7))
    reach = chance.choice([1, 0.75])
    return figure.line((-reach, -half * reach), (reach, half * reach))


def _body(chance: Random, name: str) -> Figure:
    figure = (_butterfly if chance.random() < 0.14 else _bow_tie)(chance, name)
    if chance.random() < 0.07:
        figure.shape((0, 0), (-0.55, 1), (0.55, 1))
    return figure


def block_valve(chance: Random) -> Figure:
    figure, stem = _body(chance, "valve block"), -chance.uniform(1.0, 1.7)
    top = chance.choices(["none", "wheel", "motor", "round motor"], [12, 1, 5, 0.6])[0]
    if top != "none":
        figure.line((0, 0), (0, stem))
    if top == "wheel":
        figure.line((-0.55, stem), (0.55, stem))
    if top == "motor":
        half, tall = chance.uniform(0.55, 0.8), chance.uniform(1.2, 2.2)
        figure.box(-half, stem - tall, half, stem).captions.append((0, stem - tall / 2, 0))
    if top == "round motor":
        figure.circle(0, stem - 0.8, 0.8).captions.append((0, stem - 0.8, 0))
    return figure


def control_valve(chance: Random) -> Figure:
    figure, stem = _body(chance, "valve control"), -chance.uniform(0.9, 2.2)
    radius = chance.uniform(0.6, 0.9)
    figure.line((0, 0), (0, stem))
    top = chance.choices(["dome", "circle", "piston", "regulator"], [7, 3, 1, 1])[0]
    if top == "circle":
        radius *= chance.uniform(0.8, 1.5)
        return figure.circle(0, stem - radius, radius)
    if top == "piston":
        return figure.box(-radius, stem - 1, radius, stem).line((-radius, stem - 0.5), (radius, stem - 0.5))
    figure.shape(*arc(0, stem, radius, 180, 360, radius * chance.uniform(0.6, 1.15)))
    if top == "regulator":
        figure.line((0, stem - radius), (0, stem - 1.3), (1.3, stem - 1.3), (1.3, -1.2), (1.5, 0))
    return figure


def check_valve(chance: Random) -> Figure:
    figure, half = Figure("valve check"), chance.uniform(0.45, 0.65)
    style = chance.choices(["swing", "marked", "dotted", "boxed", "seat"], [2, 5, 2, 1.5, 1.5])[0]
    if style == "seat":
        return figure.shape((-1, -half), (-1, half), (1, 0), solid=chance.random() < 0.3).bar(1, half)
    figure.line((-1, half), (-1, -half), (1, half), (1, -half))
    if style == "boxed":
        figure.box(-1, -half, 1, half)
    if style in ("dotted", "boxed"):
        figure.circle(-1, -half, 0.2, solid=True)
    if style == "marked":
        y = -half - chance.uniform(0.05, 0.35)
        figure.line((-0.9, y), (0.8, y)).shape((0.9, y), (0.2, y - 0.13), (0.2, y + 0.13), solid=True)
    return figure


def relief_valve(chance: Random) -> Figure:
    """The pipe leaves it at (0, 1)."""
    half = chance.uniform(0.45, 0.65)
    figure = Figure("valve relief").shape((0, 0), (-1, -half), (-1, half))
    figure.shape((0, 0), (-half, 1), (half, 1), solid=chance.random() < 0.15)
    top = chance.random()
    if top < 0.25:
        figure.line((0, 0), *[(0.5 + turn * 0.25, 0.35 * (-1) ** turn) for turn in range(6)])
    elif top < 0.4:
        figure.line((0, 0), (1.6, 0)).line((0.6, -0.4), (0.9, 0.4)).line((1.0, -0.4), (1.3, 0.4))
    if chance.random() < 0.2:
        figure.circle(0, 0, 0.25, solid=True)
    return figure


def flange(chance: Random) -> Figure:
    half = chance.uniform(2.0, 3.6)
    return Figure("other flange").bar(-1, half).bar(1, half)


def orifice(chance: Random) -> Figure:
    half = chance.uniform(1.1, 1.7)
    figure = Figure("other orifice").bar(-1, half).bar(1, half)
    if chance.random() < 0.6:
        return figure.line((0, -half), (0, -half / 3)).line((0, half), (0, half / 3))
    return figure.bar(0, half * chance.uniform(0.8, 1.6))


def reducer(chance: Random) -> Figure:
    wide = chance.uniform(0.6, 1.2)
    narrow = wide * chance.choice([0, 0.4, 0.5, 0.6])
    low = wide if narrow and chance.random() < 0.2 else narrow
    figure = Figure("other reducer").shape((-1, -wide), (-1, wide), (1, low), (1, low - 2 * narrow))
    return figure.bar(-1, wide * chance.uniform(1, 1.4))


def strainer(chance: Random) -> Figure:
    figure = Figure("other strainer").bar(-1, 0.5).bar(1, 0.5).line((-1, 0), (1, 0))
    x, y = chance.uniform(0.2, 0.6), chance.uniform(0.9, 1.3)
    figure.line((x - 0.9, 0), (x, y)).line((x - 0.4, y + 0.3), (x + 0.4, y - 0.3))
    return figure.line((x - 0.25, y + 0.5), (x + 0.55, y - 0.1)) if chance.random() < 0.6 else figure


def special(chance: Random) -> Figure:
    """Discs, traps, funnels, blinds, bellows, sight glasses: whatever else stands in a pipe."""
    figure, half = Figure("other"), chance.uniform(0.6, 1.3)
    match chance.randrange(8):
        case 0:
            figure.box(-1, -half, 1, half).shape((-0.8, -half), (-0.8, half), (0.8, 0))
        case 1:
            figure.shape(*arc(-1, 0, 2, -90, 90, chance.uniform(1.6, 2.2)))
        case 2:
            figure.box(-1, -half, 1, half).captions.append((0, 0, 0))
        case 3:
            figure.box(-1, -half, 1, half).line((-1, -half), (1, half))
        case 4:
            figure.bar(-1, 0.6).bar(1, 0.6).line(*[(turn / 3 - 1, 0.45 * (-1) ** turn) for turn in range(7)])
        case 5:
            figure.box(-1, -0.6, 1, 0.6).circle(0, 0, 0.4)
        case 6:
            figure.box(-1, -half, 1, half).bar(-0.5, half).bar(0, half).bar(0.5, half)
        case _:
            figure.line((-1, -half), (0.4, 0), (-1, half)).line((0.4, 0), (1, 0))
    return figure


def arrow(chance: Random) -> Figure:
    half = chance.uniform(0.3, 0.55)
    if chance.random() < 0.13:
        return Figure("arrow").line((-1, -half * 3), (1, 0), (-1, half * 3))
    return Figure("arrow").shape((-1, -half), (1, 0), (-1, half), solid=True)


def bubble(chance: Random) -> Figure:
    figure = Figure("instrument", captions=[(0, -0.36, 0.8), (0, 0.38, chance.uniform(1.1, 2.1))])
    style = chance.choices(["field", "panel", "shared", "logic", "long"], [14, 2, 2, 0.8, 2.5])[0]
    reach = chance.uniform(0.4, 0.9) if style == "long" else 0
    if style == "logic":
        figure.shape((-1, 0), (0, -1), (1, 0), (0, 1))
    else:
        figure.capsule(-reach, reach, 1, 1)
    if style in ("shared", "logic"):
        figure.box(-1, -1, 1, 1)
    if style == "panel" or (style != "field" and chance.random() < 0.6):
        figure.line((-1 - reach, 0), (1 + reach, 0))
    return figure


def meter(chance: Random) -> Figure:
    figure = Figure("instrument", captions=[(-0.1, 0, 0.6)]).circle(-0.15, 0, 0.85)
    if chance.random() < 0.6:
        return figure.shape((1.1, 0), *arc(-0.15, 0, 0.85, -35, 35), solid=True)
    return figure.line((0.7, 0), (1, 0))


def reference(chance: Random) -> Figure:
    figure = Figure("other", captions=[(0, -0.3, 1.2), (0, 0.3, 1.2)])
    half = chance.uniform(0.8, 0.95)
    return figure.shape((-1, 0), (-0.5, -half), (0.5, -half), (1, 0), (0.5, half), (-0.5, half))


def connector(chance: Random) -> Figure:
    figure, half = Figure("off_page"), chance.uniform(0.13, 0.28)
    if chance.random() < 0.12:
        return figure.shape((-1, -0.5), (0, -0.5), (0, -1), (1, 0), (0, 1), (0, 0.5), (-1, 0.5))
    neck = 1 - half * chance.uniform(0.7, 1.5)
    tail = [(-1 + half * 0.8, 0.0)] if chance.random() < 0.15 else []
    figure.shape((-1, -half), (neck, -half), (1, 0), (neck, half), (-1, half), *tail)
    rows = [0.0] if chance.random() < 0.25 else [-half * 0.45, half * 0.45]
    figure.captions += [(-0.05, y, chance.uniform(0.4, 1.7)) for y in rows]
    if chance.random() < 0.15:
        figure.bar(chance.uniform(-0.7, 0.5), half)
    return figure
