# Needs only Python 3.11 or later. Settings such as CHOWLINE_PORT come from the environment.

# On macOS, the last XGBoost for Python 3.11 loads only with Homebrew's libomp.
RECENT := import glob, sys; \
	sys.exit(sys.version_info < (3, 12 if sys.platform == "darwin" and not glob.glob("/*/*/opt/libomp") else 11))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$python -c '$(RECENT)' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
COMPILE := uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--custom-compile-command 'make pins' pyproject.toml

.PHONY: run test lint faults pins

run: .venv/has-runtime
	@CHOWLINE_LOG_LEVEL=$${CHOWLINE_LOG_LEVEL:-warning} exec $(BIN)/chowline serve --example

# A process a core, at one thread each. A file's tests stay together, since some share a running service.
test: .venv/has-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint docker/Dockerfile

faults: .venv/has-runtime
	$(BIN)/python -m benchmarks.faults $(ARGS)

# Run after changing the dependencies in pyproject.toml. Needs uv; ARGS=--upgrade moves to the newest versions.
pins:
	$(COMPILE) $(ARGS) -o requirements/runtime.txt
	$(COMPILE) $(ARGS) --extra text -c requirements/runtime.txt --no-annotate -o requirements/text.txt
	$(COMPILE) $(ARGS) --extra test -c requirements/text.txt --no-annotate -o requirements/test.txt
	$(COMPILE) $(ARGS) --extra lint --extra text -c requirements/text.txt --no-annotate -o requirements/lint.txt

.venv/has-%: requirements/%.txt pyproject.toml | $(BIN)/pip
	@echo "Installing $< into .venv"
	@$(PIP) --require-hashes --no-deps -r $<
	@$(PIP) --no-deps --editable .
	@touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Chowline needs Python 3.11 or later (on macOS, 3.12 or later, or 3.11 and" \
		"'brew install libomp'). Name one with: make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv
