"""Bundwall's readers beside `unstructured`, each called as a library on the same public files.

The peer needs a virtual environment of its own, in ~/.cache/bundwall-bench/unstructured or wherever
BUNDWALL_UNSTRUCTURED says: `pip install 'unstructured[csv,docx,md,pptx,xlsx]'`, and spaCy's en_core_web_sm
(conda-forge has it as spacy-model-en_core_web_sm).
Its PDF extra needs CUDA torch, and its readers of ODT and RTF need pandoc, so those formats are left out.
"""

import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from bench._search_work import DATA
from bench._unstructured_run import timed
from bundwall_services.intake.reading import read_document

PEER = Path(os.environ.get("BUNDWALL_UNSTRUCTURED", Path.home() / ".cache/bundwall-bench/unstructured"))
FORMATS = (".csv", ".docx", ".eml", ".html", ".md", ".pptx", ".txt", ".xls", ".xlsx")


def our_text(file: str) -> str:
    document = read_document(Path(file).name, Path(file).read_bytes(), quick=True)
    blocks = (block for page in document.pages for block in page.blocks)
    return " ".join(
        cell.text for each in blocks for row in (each.line, *each.table.rows) for cell in row.cells
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def main() -> None:
    if not (DATA / "formats").is_dir() or not (PEER / "bin/python").exists():
        print(f"Skipped: {DATA / 'formats'} or {PEER} is missing.")
        return
    files = [str(path.resolve()) for path in sorted((DATA / "formats").iterdir()) if path.suffix in FORMATS]
    # With no network, since the peer reports its use and downloads what it lacks.
    peer = ["unshare", "--map-root-user", "--net", PEER / "bin/python", "-P"]
    script = Path(__file__).with_name("_unstructured_run.py")
    theirs = json.loads(
        subprocess.check_output([*peer, script, *files], env={**os.environ, "DO_NOT_TRACK": "1"})
    )
    ours = timed(our_text, files)
    groups = defaultdict(list)
    for file in sorted(ours.keys() & theirs.keys(), key=lambda file: Path(file).suffix):
        groups[Path(file).suffix].append(file)
    groups["all"] = [file for group in groups.values() for file in group]
    print(f"Of {len(files)} files, Bundwall reads {len(ours)} and the peer {len(theirs)}. Both read these:")
    print(f"{'Format':8}{'Files':>6}{'CPU ms':>9}{'Peer':>9}{'Ratio':>8}  The peer's words that we have")
    for suffix, group in groups.items():
        own, other = (1000 * sum(each[file][0] for file in group) for each in (ours, theirs))
        words = [(_words(ours[file][1]), _words(theirs[file][1])) for file in group]
        share = sum(len(a & b) for a, b in words) / sum(len(b) for _, b in words)
        print(f"{suffix:8}{len(group):6}{own:9.1f}{other:9.1f}{other / own:7.1f}x  {share:.1%}")


if __name__ == "__main__":
    main()
