"""What bundwall-vllm.service runs: it checks the model, picks the cards, and becomes `vllm serve`."""

import os
import sys
from pathlib import Path

from bundwall.errors import BundwallError
from bundwall.gpu.cards import card_memories, cards_for
from bundwall.gpu.command import serve_arguments, serve_environment
from bundwall.gpu.weights import model_in
from bundwall.models.manifest import check_installed

_WILL_NOT_MEND = os.EX_CONFIG  # The unit does not start again after this status.


def become_vllm(program: Path, folder: Path, socket: Path, log: Path) -> None:
    model = model_in(folder)
    cards = cards_for(model, card_memories())
    manifest = check_installed(folder.parent, model)
    socket.unlink(missing_ok=True)  # vLLM leaves its socket behind, and then cannot bind it.
    # vLLM's errors may quote a request, so they go to the state's volume and not to the journal.
    if log.exists():
        log.replace(log.with_suffix(".previous.log"))
    print(f"Starting vLLM with {model.name}. Its log is {log}.", flush=True)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    arguments = serve_arguments(model, folder, manifest.size_bytes, socket, len(cards))
    os.execve(program, [str(program), *arguments], os.environ | serve_environment(cards))


if __name__ == "__main__":
    try:
        become_vllm(*(Path(argument).resolve() for argument in sys.argv[1:]))
    except BundwallError as error:
        print(error, file=sys.stderr)
        sys.exit(_WILL_NOT_MEND)
