# The Python of .python-version, for which every library has a build; or else the default one.
PINNED := python$(shell cat .python-version)
PYTHON ?= $(shell $(PINNED) -c '' 2>/dev/null && echo $(PINNED) || echo python3)
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# pip would compile on one core, and leave our own modules to each start, where Python may not save
# them. As with pip, a library may hold a file that does not compile; ours must.
COMPILE = $(BIN)/python -m compileall -qq -j0 .venv/lib; \
	$(BIN)/python -m compileall -q eventlab generators datasets

.PHONY: demo lint test verify check-release reproduce benchmarks

demo: .venv/.installed
	mkdir -p build/demo
	$(BIN)/eventlab generate urn --events 50000 -o build/demo/urn.csv
	$(BIN)/eventlab measure build/demo/urn.csv --report build/demo/report.html

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal -m "not long"

# Long statistical checks: planted truths, false claims and the size of errors.
verify: .venv/.installed-test
	status=0; $(BIN)/pytest -q -n auto -m long || status=1; \
	for script in verification/[!_]*.py; do \
		echo "## $$script"; $(BIN)/python $$script || status=1; \
	done; exit $$status

# The programs in an earlier release's docs still run, and an installed copy runs every command.
check-release: .venv/.installed-test
	test -n "$(SINCE)" || { echo "Give the last release's commit, as in SINCE=eefe78e."; exit 1; }
	rm -rf build/released && mkdir -p build/released
	git archive $(SINCE) README.md docs | tar -x -C build/released
	EVENTLAB_MANUAL=build/released $(BIN)/pytest -q -n auto tests/test_docs.py -k blocks
	tests/install.sh $(PYTHON)

reproduce: .venv/.installed
	$(BIN)/python examples/reproduce/run.py build/reproduce $(if $(LOGS),--logs $(LOGS))

benchmarks: .venv/.installed-benchmark
	for name in measure corners reading generators structure report fitting explain clock forecast twin; do \
		$(BIN)/python benchmarks/$$name.py || exit 1; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	$(COMPILE)
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(INSTALL) -e '.[$*]'
	$(COMPILE)
	touch $@
