"""What the detector's outputs mean. The script that trains it reads this too."""

# A kind, and after a space its shape.
CLASSES = (
    *("valve block", "valve control", "valve check", "valve relief", "instrument", "arrow"),
    *("other flange", "other orifice", "other reducer", "other strainer", "other"),
    *("off_page", "pump", "vessel", "other exchanger", "other machine"),
)
LARGE = frozenset(CLASSES[-5:])
# The output has one cell for each square of this many pixels.
STRIDE = 4
# Its channels: log-odds that a small or a large symbol is centred here; the logs of the distances to its
# left, top, right and bottom, in units of REACH; and a score for each class.
CENTRES, SIDES, SCORES = slice(0, 2), slice(2, 6), slice(6, None)
REACH = 16
