PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test bench docs pictures

# Train pace and pace-plus on letters, and show them side by side. Each call makes new runs under runs/.
run: $(VENV)/.pace
	@out=runs/$$(date +%Y%m%d-%H%M%S); \
	$(BIN)/architect-builder train pace --out $$out/pace && \
	$(BIN)/architect-builder train pace-plus --out $$out/pace-plus && \
	$(BIN)/architect-builder evaluate $$out/pace $$out/pace-plus

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal

bench: $(VENV)/.bench
	$(BIN)/python tests/speed/environments.py
	$(BIN)/python tests/speed/entry_points.py
	$(BIN)/python tests/speed/training.py 2

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

pictures: $(VENV)/.dev
	$(BIN)/python docs/make_pictures.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.pace: pyproject.toml setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[pace,play]'
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@
