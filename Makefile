PYTHON ?= python3
BIN := .venv/bin
STUBS := appliance/bundwall/v1/__init__.py

RUN_PACKAGES := bubblewrap iproute2 nftables python3-nftables python3-venv
TEST_PACKAGES := slapd prometheus libreoffice-calc libreoffice-writer fonts-dejavu-core fonts-liberation
BENCH_PACKAGES := tesseract-ocr

.PHONY: setup demo test lint bench lock

setup: $(STUBS)
	@scripts/need-packages $(RUN_PACKAGES)
	@# Services see the code read-only, so they cannot cache its bytecode themselves.
	@$(BIN)/python -m compileall -q appliance services
	$(BIN)/bundwall setup

demo: setup
	$(BIN)/bundwall demo

test: setup lint
	@scripts/need-packages $(TEST_PACKAGES)
	$(BIN)/pytest

lint: $(STUBS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	@scripts/need-packages $(TEST_PACKAGES) $(BENCH_PACKAGES)
	$(BIN)/python -m bench

lock: $(STUBS)
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --extra dev pyproject.toml -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@scripts/need-packages $(RUN_PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(STUBS): .venv/installed $(wildcard proto/bundwall/v1/*.proto)
	$(BIN)/python proto/generate.py
