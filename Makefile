PYTHON ?= python3
BIN := .venv/bin
STUBS := appliance/bundwall/v1/__init__.py

RUN_PACKAGES := bubblewrap iproute2 nftables python3-nftables python3-venv
TEST_PACKAGES := age libatomic1 netbase espeak-ng curl openssl chromium systemd python3-systemd slapd prometheus libreoffice-calc libreoffice-writer fonts-dejavu-core fonts-liberation
BOOT_PACKAGES := mmdebstrap systemd-container libdevmapper1.02.1
BENCH_PACKAGES := tesseract-ocr cmake g++ make librsvg2-bin
IMAGE_PACKAGES := mmdebstrap dosfstools mtools fdisk e2fsprogs systemd
TOOLS := .venv/tools/bin/llama-server
BOOTED ?= not soak
GPU_PROFILE ?= 24gb

.PHONY: released-state detector api api-baseline api-check test-appliance test-gpu test-models image setup setup-small demo test test-packages soak lint bench lock lock-vllm

setup: setup-small
	$(BIN)/bundwall setup

# Without the largest language model.
setup-small: $(STUBS)
	@scripts/need-packages $(RUN_PACKAGES)
	@# Services see the code read-only, so they cannot cache its bytecode themselves.
	@$(BIN)/python -m compileall -q appliance services
	$(BIN)/bundwall setup --small

demo: setup-small
	$(BIN)/bundwall demo

test: setup-small lint $(TOOLS) test-packages
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m 'not soak'

# The slow trials, mostly of faults and restarts.
soak: setup-small test-packages
	$(BIN)/pytest --numprocesses 2 -m soak
	$(MAKE) test-appliance BOOTED=

# After set-up's own, since two apt runs cannot overlap under `make -j`.
test-packages: setup-small
	@scripts/need-packages $(TEST_PACKAGES)

# Boots Debian under systemd-nspawn and installs a bundle there. Nothing is installed on this machine.
test-appliance: test-packages .venv/docker
	@scripts/need-packages $(BOOT_PACKAGES)
	$$([ "$$(id -u)" = 0 ] || echo sudo --preserve-env) $(BIN)/pytest --exitfirst -m '$(BOOTED)' tests/appliance/test_docker.py tests/appliance/test_booted.py

# The engines' contract on real vLLM. It needs an NVIDIA card, and downloads the profile's model.
test-gpu: $(STUBS) .venv/vllm/bin/vllm
	@scripts/need-packages gcc libc6-dev python3-dev
	BUNDWALL_TEST_GPU=$(GPU_PROFILE) $(BIN)/pytest tests/inference/test_contract.py tests/inference/test_vllm_source.py -k 'gpu or source'

.venv/vllm/bin/vllm: appliance/bundwall/gpu/requirements.txt | .venv/installed
	$(PYTHON) -m venv --clear .venv/vllm
	.venv/vllm/bin/pip install --quiet --no-deps --requirement $<

# Downloads and converts models that would take too long in `make test`.
test-models: setup-small
	$(BIN)/pytest tests/large_models

lint: $(STUBS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	@scripts/need-packages $(TEST_PACKAGES) $(BENCH_PACKAGES)
	$(BIN)/python -m bench

image: $(STUBS)
	@scripts/need-packages $(IMAGE_PACKAGES)
	PYTHON=$(BIN)/python images/system/build "$(BUNDLE)" "$(KEY)" "$(SITE)" "$(or $(OUT),build/bundwall.img)" "$(NETWORK)"

# The small state that every later release must open. Renew it only until this version is released.
released-state: $(STUBS)
	$(BIN)/python -m tests.backup.released_state

api: $(STUBS)
	$(BIN)/python proto/reference.py

api-check: $(STUBS) $(TOOLS)
	$(BIN)/python proto/baseline.py

api-baseline: $(STUBS)
	$(BIN)/python proto/baseline.py --renew

# Debian has none of these programs. Without them, the tests that use them skip.
$(TOOLS): | .venv/installed
	@if command -v micromamba >/dev/null; \
	then micromamba create --quiet --yes --prefix $(CURDIR)/.venv/tools --channel conda-forge grpcurl=1.9 buf=1.66 'llama.cpp=9222=cpu*'; \
	else echo "micromamba is not installed, so grpcurl, buf and llama.cpp are not."; fi

# Unpacked and not installed, which would start a daemon and change this machine's firewall.
.venv/docker: | test-packages
	rm -rf $@.partial && mkdir $@.partial
	cd $@.partial && apt-get download -qq docker.io containerd runc && for deb in *.deb; do dpkg -x $$deb . && rm $$deb; done
	mv $@.partial $@

# Half an hour on one core with bfloat16. PyTorch stays out of the product's own environment.
detector:
	$(PYTHON) -m venv .venv/training
	.venv/training/bin/pip install --quiet --requirement training/pid/requirements.txt
	@scripts/need-packages fonts-liberation
	PYTHONPATH=services .venv/training/bin/python -m training.pid services/bundwall_services/intake/pid/detector.onnx

lock: $(STUBS)
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --extra dev pyproject.toml -o constraints.txt

lock-vllm: | .venv/installed
	echo vllm==$(VERSION) | $(BIN)/uv pip compile --quiet --no-header --no-annotate --only-binary :all: \
	--python-version 3.11 --python-platform x86_64-manylinux_2_36 - -o appliance/bundwall/gpu/requirements.txt

.venv/installed: pyproject.toml constraints.txt
	@scripts/need-packages $(RUN_PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(STUBS): .venv/installed $(wildcard proto/bundwall/v1/*.proto)
	$(BIN)/python proto/generate.py
