"""The gRPC face of the registry."""

from bundwall.errors import BundwallError
from bundwall.models.catalogue import SMALL_MODELS
from bundwall.models.manifest import install_command
from bundwall.models.model import CAPABILITIES, Model
from bundwall.runtime.access import Access
from bundwall.runtime.paging import page_of
from bundwall.v1 import models_pb2 as pb
from bundwall.v1 import models_pb2_grpc as rpc
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.registry import Registry
from bundwall_services.inference.router import Router


class ModelsServicer(rpc.ModelsServicer):
    def __init__(self, registry: Registry, router: Router, admission: Admission, access: Access) -> None:
        self._registry = registry
        self._router = router
        self._admission = admission
        self._access = access

    def ListModels(self, request: pb.ListModelsRequest, context: object) -> pb.ListModelsResponse:
        self._access.require("appliance.use")
        models, available = [], []
        for model in self._registry.models():
            if status := self._status(model):
                models.append(status)
            elif model.engine == "embedded":
                available.append(_offer(model))
        shown, more = page_of(models, request)
        return pb.ListModelsResponse(
            models=shown, next_page_token=more, available=available, routes=self._routes()
        )

    def UseModel(self, request: pb.UseModelRequest, context: object) -> pb.UseModelResponse:
        self._access.require("model.manage")
        if request.model:
            self._registry.choose(request.model, request.capabilities)
        else:
            self._registry.forget_choices(request.capabilities)
        return pb.UseModelResponse(routes=self._routes())

    def _status(self, model: Model) -> pb.ModelStatus | None:
        """None for a model that is not installed and need not be."""
        status = pb.ModelStatus(
            name=model.name,
            loaded=self._admission.is_loaded(model),
            revision=model.revision,
            licence=model.licence,
            context_tokens=model.context_tokens,
            capabilities=model.capabilities,
            engine=model.engine,
            memory_bytes=model.memory_bytes,
        )
        try:
            manifest = self._registry.check(model, thorough=True)
            status.size_bytes = manifest.size_bytes
            status.hashes.update(manifest.hashes)
            self._admission.require_fit(model)
        except BundwallError as error:
            if error.reason == "MODEL_NOT_INSTALLED" and model not in SMALL_MODELS:
                return None
            status.problem = str(error)
        status.healthy = not status.problem
        return status

    def _routes(self) -> list[pb.ModelRoute]:
        chosen = self._registry.choices()
        routes = [pb.ModelRoute(capability=each, chosen=chosen.get(each, "")) for each in CAPABILITIES]
        for route in routes:
            try:
                choice = self._router.choose(route.capability)
                route.model, route.reason = choice.model.name, choice.reason
            except BundwallError as error:
                route.reason = str(error)
        return routes


def _offer(model: Model) -> pb.AvailableModel:
    return pb.AvailableModel(
        name=model.name,
        capabilities=model.capabilities,
        licence=model.licence,
        command=install_command(model),
    )
