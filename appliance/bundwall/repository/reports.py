"""The words for a code task's result, in the terminal, the console and the package alike."""

from bundwall.v1.code_result_pb2 import CodeFlag, CodePlace, CodeResult


def cited(place: CodePlace) -> str:
    lines = f":{place.first_line}-{place.last_line}" * bool(place.first_line)
    return f"{place.path}{lines} {place.name}".strip()


def flagged(flag: CodeFlag) -> str:
    return f"{flag.path}{f':{flag.line}' * bool(flag.line)}: " * bool(flag.path) + flag.text


def report(result: CodeResult) -> str:
    flags = [f"- {flag.reason}: {flagged(flag)}" for flag in result.flags]
    lines = [
        f"Request: {result.request}",
        f"{'A model' if result.model_written else 'Code'} made the change. Repairs: {result.repairs}.",
        f"\nBefore: {result.tests_before.verdict}\nAfter: {result.tests.verdict}",
        "\nFlags, from checks made by code:",
        *(flags or ["- None."]),
        "\nPlan:",
        *(f"- {place.action} {cited(place)}. {place.why}" for place in result.plan),
        f"\nWhat pytest printed after the change:\n{result.tests.output}\n",
    ]
    return "\n".join(lines)
