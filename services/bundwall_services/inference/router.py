"""Which model answers a call, and why.

No other model takes the place of one that a person named or that is damaged, and an added one takes none.
"""

from dataclasses import dataclass

from bundwall.errors import BundwallError, Corrupt, NotReady
from bundwall.models.catalogue import DEFAULT_MODELS
from bundwall.models.model import Model
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.registry import Registry, require_capability


@dataclass(frozen=True)
class Choice:
    model: Model
    reason: str
    first_pick: bool = False  # The router's own, with no model passed over.


class Router:
    def __init__(self, registry: Registry, admission: Admission) -> None:
        self._registry = registry
        self._admission = admission

    def choose(self, capability: str, name: str = "", *, quickest: bool = False) -> Choice:
        if name:
            return self._insist(name, capability, "The caller named it.")
        if name := self._registry.choices().get(capability, ""):
            return self._insist(name, capability, f"An operator chose it for {capability}.")
        return self._pick(capability, quickest)

    def keep_to(self, capability: str, choice: Choice) -> None:
        """The first optional or added model to answer goes on doing so, whatever is added later."""
        model = choice.model
        if choice.first_pick and model.engine == "embedded" and model not in DEFAULT_MODELS:
            self._registry.note_usual(capability, model)

    def _insist(self, name: str, capability: str, reason: str) -> Choice:
        model = self._registry.find(name)
        require_capability(model, capability)
        self._require_usable(model)
        return Choice(model, reason)

    def _pick(self, capability: str, quickest: bool) -> Choice:
        usable: list[Model] = []
        faults: list[BundwallError] = []
        for model in self._in_order(capability, quickest):
            if model.added and model.engine == "embedded" and (usable or _too_large(faults)):
                continue
            try:
                self._require_usable(model)
            except Corrupt:
                raise
            except BundwallError as fault:
                faults.append(fault)
                continue
            usable.append(model)
            if self._admission.has_room(model):
                break
        if not usable:
            raise _no_fit(capability, faults)
        # With room for none, the best one waits for it.
        model = usable[-1] if self._admission.has_room(usable[-1]) else usable[0]
        passed_over = [fault.message for fault in faults if fault.reason != "MODEL_NOT_INSTALLED"]
        passed_over += [
            f"Busy models hold the memory for {each.name}." for each in usable[: usable.index(model)]
        ]
        usual = model.name == self._registry.usual(capability)
        merit = "usual" if usual else "quickest" if quickest else "ablest"
        reason = f"The {merit} {'usable' if passed_over else 'installed'} model for {capability}."
        return Choice(model, " ".join([reason, *passed_over]), first_pick=not passed_over)

    def _in_order(self, capability: str, quickest: bool) -> list[Model]:
        usual = self._registry.usual(capability)
        return sorted(
            (model for model in self._registry.models() if capability in model.capabilities),
            key=lambda model: (
                model.engine == "embedded",
                model not in DEFAULT_MODELS,
                model.name != usual,
                model.added,
                model.parameters if quickest else -model.parameters,
                not self._admission.is_loaded(model),
            ),
        )

    def _require_usable(self, model: Model) -> None:
        self._registry.check(model, thorough=False)
        self._admission.require_fit(model)


def _too_large(faults: list[BundwallError]) -> bool:
    return any(fault.reason == "MODEL_TOO_LARGE" for fault in faults)


def _no_fit(capability: str, faults: list[BundwallError]) -> BundwallError:
    return NotReady(
        "NO_MODEL_FITS",
        " ".join([f"No model for {capability} can be used.", *(fault.message for fault in faults)]),
        faults[-1].remedy if faults else "Add one with `bundwall models add`.",
    )
