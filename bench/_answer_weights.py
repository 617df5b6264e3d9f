"""Fits the weights of workflow/answers/weighing.py to the tuning questions, and prints them.

Each question is also put with a third of its expansions hidden, as if the glossary lacked them.
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench._answer_work import Case, loaded_sets
from bundwall.assertions import sign_assertion
from bundwall.client import Client
from bundwall.keys import load_private_key
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path
from bundwall_services.workflow.answers import Answerer, weighing
from bundwall_services.workflow.answers.candidates import Candidate
from bundwall_services.workflow.answers.question import read_question
from tests.driver import running

_KNOWN = 0.65
_SQUAD_WEIGHT = 0.4  # Half of its questions were written to deceive.
_SHRINKAGE = 0.3
_STEPS = 30
Example = tuple[np.ndarray, np.ndarray, float]  # Signs and rightness, of "no answer" and each candidate.


def examples(answerer: Answerer, case: Case) -> Iterator[Example]:
    question, found = answerer.look_up(case.question, case.documents, case.collection)
    chance = random.Random(case.question)
    thinned = read_question(case.question, [each for each in found.expansions if chance.random() < _KNOWN])
    for each in [question] if case.only_in_file else [question, thinned]:
        read = answerer.read(each, found.hits)
        right = [_is_right(candidate, case) for candidate in read]
        signs = [[0] * len(weighing.WEIGHTS), *(list(weighing.signs(one).values()) for one in read)]
        yield (
            np.array(signs, float),
            np.array([not any(right), *right]),
            _SQUAD_WEIGHT if case.only_in_file else 1,
        )


def _is_right(candidate: Candidate, case: Case) -> bool:
    at = candidate.hit.evidence
    text = " ".join(statement.text for statement in candidate.statements)
    return at.document == case.file and case.clause in ("", at.clause) and case.is_answered_by(text)


def fit(all_examples: list[Example]) -> np.ndarray:
    """Damped Newton steps on the likelihood of the right choices."""
    weights = np.zeros(len(weighing.WEIGHTS))
    rows = np.concatenate([signs[1:] for signs, _, _ in all_examples])
    scales = np.where((rows == rows.round()).all(axis=0), 1, rows.std(axis=0))  # Counts are left as they are.
    for _ in range(_STEPS):
        curvature = np.diag(_SHRINKAGE * scales**2)
        slope = -curvature @ weights
        for signs, right, worth in all_examples:
            odds = np.exp(signs @ weights)
            chances, wanted = odds / odds.sum(), odds * right / (odds * right).sum()
            centred = signs - chances @ signs
            slope += worth * (wanted - chances) @ signs
            curvature += worth * (centred.T * chances) @ centred
        weights += 0.7 * np.linalg.solve(curvature, slope)
    return weights


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, running(Path(scratch), "--sample") as appliance:
        home = appliance.home
        channels = (
            open_channel(socket_path(home.sockets, "workflow", callee), callee, patient=False)
            for callee in ("retrieval", "inference")
        )
        answerer, found = Answerer.over(*channels), []
        key = load_private_key((home.keys / "gateway.key").read_bytes())
        for _, cases in loaded_sets(Client(appliance.channel()), tuning=True):
            with serving(
                Call(assertion=sign_assertion(key, {"user": "admin"}))
            ):  # As the gateway would vouch.
                found += [example for case in cases for example in examples(answerer, case)]
    print(dict(zip(weighing.WEIGHTS, fit(found).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
