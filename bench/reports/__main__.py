"""Command line of the report generator."""

import argparse
from pathlib import Path

from bench.reports import EXTRA_KINDS, KINDS, generate

parser = argparse.ArgumentParser(prog="python -m bench.reports", description="Write reports with truth.")
parser.add_argument("split", choices=["tune", "held_out"])
parser.add_argument("count", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--kinds", nargs="+", choices=[*KINDS, *EXTRA_KINDS], metavar="KIND")
for path in generate(**vars(parser.parse_args())):
    print(path)
