"""Does the work of bench/open_webui.py on Open WebUI. It is started inside a loopback-only namespace."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import httpx

from bench._processes import megabytes
from tests.driver import eventually

PORT = 8765
_OFFLINE = {"OFFLINE_MODE": "true", "ENABLE_OPENAI_API": "false", "ENABLE_OLLAMA_API": "false"}


class OpenWebUI:
    def __init__(self) -> None:
        self._http = httpx.Client(base_url=f"http://127.0.0.1:{PORT}/api/v1/", trust_env=False, timeout=900)
        token = eventually(self._sign_in, seconds=600)
        self._http.headers["Authorization"] = f"Bearer {token}"

    def _sign_in(self) -> str:
        try:
            return self._post("auths/signin", json={"email": "", "password": ""})["token"]
        except httpx.TransportError:
            return ""

    def _post(self, path: str, **content: Any) -> Any:
        return self._http.post(path, **content).raise_for_status().json()

    def upload(self, file: str) -> str:
        """This alone counts as its time to make a file searchable."""
        form = {"file": (Path(file).name, Path(file).read_bytes())}
        return self._post("files/?process=true&process_in_background=false", files=form)["id"]

    def collect(self, name: str, files: list[str]) -> str:
        knowledge = self._post("knowledge/create", json={"name": name, "description": name})["id"]
        for file in files:
            self._post(f"knowledge/{knowledge}/file/add", json={"file_id": self.upload(file)})
        return knowledge

    def search(self, knowledge: str, query: str) -> dict[str, Any]:
        started = time.perf_counter()
        found = self._post(
            "retrieval/query/collection", json={"collection_names": [knowledge], "query": query, "k": 10}
        )
        milliseconds = (time.perf_counter() - started) * 1000
        pairs = zip(found["metadatas"][0], found["documents"][0], strict=True)
        return {
            "ms": milliseconds,
            "hits": [{"document": about["name"], "text": text} for about, text in pairs],
        }


def main(program: str, model: str, scratch: Path) -> None:
    work = json.loads((scratch / "work.json").read_text())
    (scratch / "data").mkdir()
    settings = {
        **_OFFLINE,
        "WEBUI_AUTH": "false",
        "DATA_DIR": str(scratch / "data"),
        "RAG_EMBEDDING_MODEL": model,
    }
    started = time.perf_counter()
    with (scratch / "open-webui.log").open("w") as log:
        server = subprocess.Popen(
            [program, "serve", "--host", "127.0.0.1", "--port", str(PORT)],
            env={"PATH": os.environ["PATH"], "HOME": str(scratch), **settings},
            cwd=scratch,
            stdout=log,
            stderr=log,
        )
    try:
        peer = OpenWebUI()
        results: dict[str, Any] = {"start_seconds": time.perf_counter() - started}
        results["idle_megabytes"] = megabytes([server.pid])
        plant = peer.collect("plant", work["procedures"])
        results["questions"] = [peer.search(plant, text) for text in work["questions"]]
        abstracts = peer.collect("abstracts", work["abstracts"])
        results["claims"] = [peer.search(abstracts, text) for text in work["claims"]]
        results["megabytes"] = megabytes([server.pid])
        started = time.perf_counter()
        for file in work["pdfs"]:
            peer.upload(file)
        results["ingest_seconds"] = time.perf_counter() - started
        (scratch / "results.json").write_text(json.dumps(results))
    finally:
        server.kill()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
