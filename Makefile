PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

# make run ARGS="--port 9000"
run: .venv/installed
	@exec $(BIN)/python manage.py serve $(ARGS)

# make test ARGS="tests/engine -k stream"
test: .venv/installed-for-tests
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# make bench ARGS="engine relay"
bench: .venv/installed-for-tests .peers/installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@touch $@

.venv/installed-for-tests: tests/requirements.txt .venv/installed
	$(BIN)/python -m pip install --quiet -r requirements.txt -r tests/requirements.txt
	@touch $@

.peers/installed: tests/benchmarks/install-peers
	PYTHON=$(PYTHON) tests/benchmarks/install-peers .peers
	@touch $@
