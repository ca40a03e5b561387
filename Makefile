PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test reproduce benchmarks

demo: .venv/.installed
	mkdir -p build/demo
	$(BIN)/eventlab generate urn --events 50000 -o build/demo/urn.csv
	$(BIN)/eventlab measure build/demo/urn.csv --report build/demo/report.html

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto

reproduce: .venv/.installed
	$(BIN)/python examples/reproduce/run.py build/reproduce $(if $(LOGS),--logs $(LOGS))

benchmarks: .venv/.installed-benchmark
	for name in measure reading generators structure report fitting; do \
		$(BIN)/python benchmarks/$$name.py || exit 1; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	touch $@
