VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
INSTALL := $(PIP) --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal
SUITS := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")'

.PHONY: run test test-oldest oldest-tests bench docs pictures

# Train pace, pace-plus and their floor on letters, and show them side by side. Each call makes new runs under runs/.
run: $(VENV)/.run
	@out=runs/$$(date +%Y%m%d-%H%M%S); \
	$(BIN)/architect-builder train pace --out $$out/pace && \
	$(BIN)/architect-builder train pace-plus --out $$out/pace-plus && \
	$(BIN)/architect-builder train dictionary --out $$out/dictionary && \
	$(BIN)/architect-builder evaluate $$out/pace $$out/pace-plus $$out/dictionary

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports
	$(PYTEST)

# The tests, with each dependency at the lower bound that pyproject.toml declares, in an environment of their own.
test-oldest:
	$(MAKE) oldest-tests VENV=$(VENV)-oldest

oldest-tests: $(VENV)/.oldest
	$(PYTEST)

bench: $(VENV)/.bench
	$(BIN)/python tests/speed/environments.py
	$(BIN)/python tests/speed/environments.py series
	$(BIN)/python tests/speed/environments.py tokens
	$(BIN)/python tests/speed/environments.py dialogue
	$(BIN)/python tests/speed/talk.py
	$(BIN)/python tests/speed/serve.py
	$(BIN)/python tests/speed/entry_points.py
	$(BIN)/python tests/speed/games.py
	$(BIN)/python tests/speed/training.py 2
	$(BIN)/python tests/speed/namer.py
	$(BIN)/python tests/speed/sb3.py

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

pictures: $(VENV)/.dev
	$(BIN)/python docs/make_pictures.py

# An environment that an unsuitable Python made, or that was never finished, is made again.
$(VENV)/.made: .python-version
	@{ $(BIN)/python $(SUITS) && $(BIN)/python -m pip --version; } >/dev/null 2>&1 || { \
	$(PYTHON) $(SUITS) || { \
	echo "This needs Python $(VERSION), and $(PYTHON) is not that. Name one, as in: make PYTHON=/path/to/python" >&2; \
	exit 1; }; \
	$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV); }
	@touch $@

$(VENV)/.run: pyproject.toml setup.cfg constraints.txt $(VENV)/.made
	$(INSTALL) --editable '.[pace,sb3,play,web]'
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml setup.cfg constraints.txt $(VENV)/.made
	$(INSTALL) --editable '.[$*]'
	@touch $@

$(VENV)/.oldest: pyproject.toml setup.cfg $(VENV)/.made
	grep -oE '"[a-z0-9-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | sed 's/>=/==/' | grep -v ^setuptools >$(VENV)/oldest.txt
	$(PIP) --only-binary :all: --constraint $(VENV)/oldest.txt --editable '.[dev]'
	@touch $@
