PYTHON ?= python3
BIN := .venv/bin
STUBS := appliance/bundwall/v1/__init__.py

RUN_PACKAGES := bubblewrap iproute2 nftables python3-nftables python3-venv
TEST_PACKAGES := curl openssl chromium systemd python3-systemd slapd prometheus libreoffice-calc libreoffice-writer fonts-dejavu-core fonts-liberation
BOOT_PACKAGES := mmdebstrap systemd-container
BENCH_PACKAGES := tesseract-ocr
IMAGE_PACKAGES := mmdebstrap dosfstools mtools fdisk e2fsprogs systemd
TOOLS := .venv/tools/bin/grpcurl

.PHONY: api api-baseline api-check test-appliance image setup demo test lint bench lock

setup: $(STUBS)
	@scripts/need-packages $(RUN_PACKAGES)
	@# Services see the code read-only, so they cannot cache its bytecode themselves.
	@$(BIN)/python -m compileall -q appliance services
	$(BIN)/bundwall setup

demo: setup
	$(BIN)/bundwall demo

test: setup lint $(TOOLS)
	@scripts/need-packages $(TEST_PACKAGES)
	$(BIN)/pytest --numprocesses 3 --dist loadfile

# Boots Debian under systemd-nspawn and installs a bundle there. Nothing is installed on this machine.
test-appliance: setup
	@scripts/need-packages $(BOOT_PACKAGES)
	$$([ "$$(id -u)" = 0 ] || echo sudo --preserve-env) $(BIN)/pytest --exitfirst tests/appliance/test_booted.py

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

api: $(STUBS)
	$(BIN)/python proto/reference.py

api-check: $(STUBS) $(TOOLS)
	$(BIN)/python proto/baseline.py

api-baseline: $(STUBS)
	$(BIN)/python proto/baseline.py --renew

# Debian has neither program. Without them, the tests that use them skip.
$(TOOLS): | .venv/installed
	@if command -v micromamba >/dev/null; \
	then micromamba create --quiet --yes --prefix $(CURDIR)/.venv/tools --channel conda-forge grpcurl=1.9 buf=1.66; \
	else echo "micromamba is not installed, so grpcurl and buf are not."; fi

lock: $(STUBS)
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --extra dev pyproject.toml -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@scripts/need-packages $(RUN_PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(STUBS): .venv/installed $(wildcard proto/bundwall/v1/*.proto)
	$(BIN)/python proto/generate.py
