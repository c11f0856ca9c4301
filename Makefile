# Each target makes its own environment, from the versions in requirements.txt.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test test-servers servers lint

run: $(READY)
	$(BIN)/logit-inspector $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

# These need llama-server and ollama: on PATH, or from `make servers`.
test-servers: $(READY)
	$(BIN)/pytest tests/servers $(ARGS)

servers: .servers/llama.cpp .servers/ollama

.servers/llama.cpp:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge 'llama.cpp=9222=cpu*'

.servers/ollama:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge 'ollama=0.24.0=cpu*'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	touch $@
