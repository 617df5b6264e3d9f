"""Routing: how many of 100 model-labelled requests go to the right kind of job, or are asked back.

requests.tsv was written before the classifier and its examples. Do not tune on it: `--examples` scores
the examples themselves, each tenth by a classifier that was fitted to the rest.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bundwall.assertions import sign_assertion
from bundwall.keys import load_private_key
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.request.routing.classifier import Classifier, Example, decide, examples, fit
from bundwall_services.workflow.request.state import Attachment
from tests.driver import Appliance

_FOLDS = 10


def fresh_requests():
    rows = (line.split("\t") for line in Path(__file__).with_name("requests.tsv").read_text().splitlines())
    return [
        Example(kind, [Attachment(name=name).medium for name in files.split(",") if name], text)
        for kind, files, text in rows
    ]


def routed_fresh(classifier):
    return [(each, classifier.route(each.text, each.media).kind) for each in fresh_requests()]


def routed_examples(classifier):
    known, routed = examples(), []
    features, _ = classifier.features(known)
    for fold in range(_FOLDS):
        rest = [place for place in range(len(known)) if place % _FOLDS != fold]
        weights = fit(features[rest], [known[place] for place in rest])
        routed += [(known[at], decide(features[at], weights)[0]) for at in range(fold, len(known), _FOLDS)]
    return routed


def outcome(request, kind):
    return "asked back" if not kind else "right" if kind == request.label.partition("/")[0] else "wrong"


def measure(appliance, routing):
    inference = open_channel(
        socket_path(appliance.home.sockets, "workflow", "inference"), "inference", patient=True
    )
    key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())
    with serving(Call(assertion=sign_assertion(key, {"user": "admin"}))):
        classifier = Classifier(InferenceStub(inference))
        classifier.route("Warm up", [])
        started = time.perf_counter()
        routed = routing(classifier)
    each_ms = (time.perf_counter() - started) * 1000 / len(routed)
    for request, kind in routed:
        if outcome(request, kind) != "right":
            print(f"  {request.label} → {kind or 'asked back'}: {request.text}")
    counts = Counter(outcome(*pair) for pair in routed)
    print(
        ", ".join(f"{counts[name]} {name}" for name in ("right", "asked back", "wrong")), f"of {len(routed)}"
    )
    print(f"Right or asked back: {1 - counts['wrong'] / len(routed):.0%} (target 95%); {each_ms:.0f} ms each")


def main():
    with tempfile.TemporaryDirectory() as state:
        appliance = Appliance(state)
        try:
            appliance.run("up")
            measure(appliance, routed_examples if "--examples" in sys.argv else routed_fresh)
        finally:
            appliance.run("down")


if __name__ == "__main__":
    main()
