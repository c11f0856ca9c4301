# Each target makes its own environment, from the versions in requirements.txt.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test test-pages test-servers servers lint

run: $(READY)
	$(BIN)/logit-inspector $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

test-pages: $(READY)
	$(BIN)/pytest tests/browser $(ARGS)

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

$(READY): requirements.txt pyproject.toml .python-version
	@command -v $(PYTHON) >/dev/null || { echo '$(PYTHON) is needed: make PYTHON=/path/to/it'; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	@# The tests compare with outlines. It is plain Python, but does not yet declare 3.14.
	$(BIN)/pip install --quiet --constraint requirements.txt --no-deps --ignore-requires-python outlines
	touch $@
