PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# The compiled modules. Installing builds them again when one has changed.
CORE := $(foreach pxd,$(wildcard src/greplore/*.pxd src/greplore/*/*.pxd),$(pxd) $(pxd:.pxd=.py))
CORE_TESTS := $(filter-out %stress.py,$(wildcard tests/index/*.py)) tests/search/test_cases.py tests/search/test_matching.py
SECONDS ?= 60

.PHONY: demo test test-core fuzz lint bench

demo: .venv/.base
	$(BIN)/python -m greplore search "is it safe to delete the cache?" docs --limit 3

# Many tests start the command. With its bytecode written first, none has to compile it again.
test: .venv/.dev
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -n auto $(ARGS)

# The core's tests once more: as plain Python, and compiled with every index checked.
test-core: build/checked/.built
	rm -rf build/plain && mkdir -p build/plain && cp -r src/greplore build/plain
	find build/plain '(' -name '*.so' -o -name '*.pyd' ')' -delete
	PYTHONPATH=$(CURDIR)/build/plain $(BIN)/python -m pytest -n auto -m "not large" $(CORE_TESTS)
	PYTHONPATH=$(CURDIR)/build/checked/src $(BIN)/python -m pytest -n auto tests/index/test_damage.py

fuzz: build/checked/.built
	PYTHONPATH=$(CURDIR)/build/checked/src $(BIN)/python tests/fuzzing.py $(SECONDS)

build/checked/.built: .venv/.dev $(shell find src -name '*.py')
	rm -rf $(@D) && mkdir -p $(@D) && cp -r src setup.py pyproject.toml README.md LICENSE $(@D)
	cd $(@D) && GREPLORE_COMPILE=checked $(CURDIR)/$(BIN)/python setup.py -q build_ext --inplace --force
	touch $@

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# DATA holds the unpacked data sets; docs/benchmarks.md says where they come from.
bench: .venv/.bench
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml $(CORE) | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml $(CORE) | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
