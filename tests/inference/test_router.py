"""The router over a real models folder, whose models are a few bytes each and are never run."""

import os
import threading
from dataclasses import replace

import pytest

from bundwall.errors import BundwallError, Corrupt
from bundwall.models.catalogue import SMALL_MODELS, SMOLLM2_360M, SMOLLM2_1700M
from bundwall.models.manifest import model_folder, write_manifest
from bundwall.models.media_models import WHISPER_BASE, WHISPER_TINY
from bundwall.models.selection import models_to_carry
from bundwall.models.text_encoders import EMBEDDER
from bundwall.runtime.store import Store
from bundwall_services.inference import embedded_backend
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.registry import MIGRATIONS, Registry
from bundwall_services.inference.router import Router
from tests.inference.test_admission import Idle

QUICK, ABLE = SMOLLM2_360M, SMOLLM2_1700M
ADDED = replace(ABLE, name="added", repository="", parameters=10**10, added=True)


class Site:
    def __init__(self, folder, *installed, memory_bytes=10**11):
        self.folder = folder / "models"
        for model in installed:
            self.install(model)
        backend = embedded_backend.EmbeddedBackend(self.folder)
        self.registry = Registry({"embedded": backend}, Store(folder / "store", MIGRATIONS))
        self.admission = Admission(lambda model: Idle(), memory_bytes)
        self.router = Router(self.registry, self.admission)
        self.choose = self.router.choose

    def install(self, model):
        (folder := model_folder(self.folder, model)).mkdir(parents=True, exist_ok=True)
        (folder / "manifest.json").unlink(missing_ok=True)
        (folder / "weights").write_bytes(b"sound")
        write_manifest(folder, model)

    def damage(self, model):
        """Keeps the file's size and times, and lets the service find out."""
        self.registry.check(model, thorough=True)
        before = (path := model_folder(self.folder, model) / "weights").stat()
        while path.stat().st_ctime_ns == before.st_ctime_ns:
            path.write_bytes(b"Sound")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        with pytest.raises(Corrupt, match="weights was changed"):
            self.registry.check(model, thorough=True)

    def refusal(self, *arguments):
        with pytest.raises(BundwallError) as refused:
            self.choose(*arguments)
        return refused.value


def test_it_takes_the_ablest_or_the_quickest_that_is_installed(tmp_path):
    site = Site(tmp_path, QUICK)
    assert site.choose("code").model == QUICK
    site.install(ABLE)
    site.install(ADDED)
    assert site.choose("code").model == ABLE
    assert site.choose("chat", quickest=True).model == QUICK
    assert site.choose("chat", "ADDED").model == ADDED


def test_it_says_why_it_passed_a_model_over(tmp_path):
    cramped = Site(tmp_path, QUICK, ABLE, memory_bytes=QUICK.memory_bytes)
    choice = cramped.choose("chat")
    assert choice.model == QUICK and f"{ABLE.name} needs" in choice.reason

    site = Site(tmp_path, memory_bytes=ABLE.memory_bytes)
    with site.admission.turn(QUICK, threading.Event()):
        assert "Busy models hold the memory" in site.choose("chat").reason


def test_no_model_stands_in_for_a_damaged_one_unless_it_is_chosen(tmp_path):
    site = Site(tmp_path, QUICK, ABLE)
    site.damage(ABLE)
    assert site.refusal("chat").reason == site.refusal("chat").reason == "MODEL_CORRUPT"
    site.registry.choose(QUICK.name, ["code"])
    assert site.choose("code").model == QUICK
    site.install(ABLE)
    assert site.choose("chat").model == ABLE


def test_an_added_embedder_never_takes_over_from_the_one_that_made_the_index(tmp_path):
    other = replace(EMBEDDER, name="other", repository="", parameters=10**9, memory_bytes=1, added=True)
    site = Site(tmp_path, EMBEDDER, other, memory_bytes=QUICK.memory_bytes + 1)
    with site.admission.turn(QUICK, threading.Event()):
        assert site.choose("embedding").model == EMBEDDER
    assert Site(tmp_path, memory_bytes=1).refusal("embedding").reason == "NO_MODEL_FITS"
    site.damage(EMBEDDER)
    assert site.refusal("embedding").reason == "MODEL_CORRUPT"


def test_adding_a_larger_optional_model_changes_nothing_until_asked(tmp_path):
    site = Site(tmp_path, WHISPER_TINY)
    site.router.keep_to("speech", site.choose("speech"))
    site.install(WHISPER_BASE)
    assert Site(tmp_path).choose("speech").model == WHISPER_TINY
    site.registry.forget_choices(["speech"])
    assert site.choose("speech").model == WHISPER_BASE


def test_a_chosen_model_is_never_replaced(tmp_path):
    site = Site(tmp_path, QUICK, ABLE)
    site.registry.choose(ABLE.name, ["chat"])
    assert Site(tmp_path).choose("chat", quickest=True).model == ABLE
    site.damage(ABLE)
    assert site.refusal("chat").reason == site.refusal("code", ABLE.name).reason == "MODEL_CORRUPT"
    site.registry.forget_choices([])
    assert site.choose("chat", quickest=True).model == QUICK


def test_with_no_fit_it_fails_and_says_what_to_do(tmp_path):
    site = Site(tmp_path)
    assert (site.refusal("chat").reason, site.refusal("chat").remedy) == (
        "NO_MODEL_FITS",
        "Run `bundwall setup`.",
    )
    assert "bundwall models add" in site.refusal("vision").remedy
    assert site.refusal("chat", "gpt-4").reason == "NO_SUCH_MODEL"
    assert site.refusal("embedding", QUICK.name).reason == "WRONG_CAPABILITY"


def test_untouched_files_are_hashed_once(tmp_path, monkeypatch):
    site = Site(tmp_path, QUICK)
    manifest = site.registry.check(QUICK, thorough=True)
    monkeypatch.delattr(embedded_backend, "check_installed")
    assert site.registry.check(QUICK, thorough=True) == manifest


def test_a_bundle_takes_the_installed_defaults_or_those_named(tmp_path):
    folder = Site(tmp_path, ABLE, ADDED).folder
    assert models_to_carry(folder, []) == [*SMALL_MODELS, ABLE]
    assert models_to_carry(folder, ["added", QUICK.name]) == [*SMALL_MODELS, ADDED]
