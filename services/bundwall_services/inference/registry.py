"""The models that the service knows, and the operator's choices among them."""

from collections.abc import Sequence

from bundwall.errors import InvalidInput
from bundwall.models.manifest import Manifest
from bundwall.models.model import CAPABILITIES, Model
from bundwall.models.selection import named
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall_services.inference.engine import Backend, Engine

MIGRATIONS = ["CREATE TABLE choices (capability TEXT PRIMARY KEY, model TEXT NOT NULL)"]
_USUAL = "usual "  # Before a capability, it marks the router's own standing choice.


class Registry:
    def __init__(self, backends: dict[str, Backend], store: Store) -> None:
        """`backends` are by Model.engine."""
        self._backends = backends
        self._store = store

    def models(self) -> list[Model]:
        return [model for backend in self._backends.values() for model in backend.models()]

    def find(self, name: str) -> Model:
        return named(name, self.models())

    def check(self, model: Model, *, thorough: bool) -> Manifest:
        return self._backends[model.engine].check(model, thorough=thorough)

    def load(self, model: Model) -> Engine:
        return self._backends[model.engine].load(model)

    def choices(self) -> dict[str, str]:
        """The model's name, by capability."""
        return {row["capability"]: row["model"] for row in self._store.rows("SELECT * FROM choices")}

    def usual(self, capability: str) -> str:
        return self.choices().get(_USUAL + capability, "")

    def note_usual(self, capability: str, model: Model) -> None:
        if self.usual(capability) != model.name:
            with self._store.transaction() as db:
                db.execute("REPLACE INTO choices VALUES (?, ?)", (_USUAL + capability, model.name))

    def choose(self, name: str, capabilities: Sequence[str]) -> None:
        """With no capabilities, for all that the model has."""
        model = self.find(name)
        for capability in capabilities:
            require_capability(model, capability)
        self.check(model, thorough=True)
        with self._store.transaction() as db:
            for capability in capabilities or model.capabilities:
                db.execute("REPLACE INTO choices VALUES (?, ?)", (capability, model.name))
                outbox.record(
                    db, "model.chosen", capability=capability, model=model.name, revision=model.revision
                )

    def forget_choices(self, capabilities: Sequence[str]) -> None:
        """With no capabilities, all of them."""
        with self._store.transaction() as db:
            for capability in map(_known, capabilities or CAPABILITIES):
                db.execute("DELETE FROM choices WHERE capability = ?", (_USUAL + capability,))
                if db.execute("DELETE FROM choices WHERE capability = ?", (capability,)).rowcount:
                    outbox.record(db, "model.unchosen", capability=capability)


def require_capability(model: Model, capability: str) -> None:
    if _known(capability) not in model.capabilities:
        raise InvalidInput(
            "WRONG_CAPABILITY",
            f"{model.name} is for {' and '.join(model.capabilities)}, and not for {capability}.",
            "`bundwall models list` shows what each model is for.",
        )


def _known(capability: str) -> str:
    if capability not in CAPABILITIES:
        raise InvalidInput(
            "BAD_CAPABILITY",
            f"{capability[:40]!r} is not a capability.",
            f"Known: {', '.join(CAPABILITIES)}.",
        )
    return capability
