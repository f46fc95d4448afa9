# Needs only Python 3.11 or later. uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --extra cluster --extra surprise --extra implicit
FLOOR_TOOLS := pytest hypothesis filelock httpx httpx2 openpyxl pandas polars
FLOOR_TESTS := tests/reading/test_sources.py tests/reading/test_cases.py tests/stats \
  tests/web/test_guards.py tests/report/test_saved_versions.py

.PHONY: demo install kernels test lint floors

demo: $(UV)
	$(UV) run --locked --no-dev recpilot demo

install: $(UV)
	$(RUN) recpilot --version

# Once, so that the tests' processes do not each compile them.
kernels: $(UV)
	$(RUN) python tests/compile_kernels.py

test: $(UV)
	$(RUN) pytest -n auto --dist loadfile --no-loadscope-reorder

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

# The quick tests, on the lowest version of each dependency that pyproject.toml allows.
floors: $(UV)
	$(UV) venv --quiet --clear .floors
	$(UV) pip compile --quiet --resolution lowest-direct -p .floors pyproject.toml > .floors/pins.txt
	$(UV) pip install --quiet --no-compile-bytecode -p .floors -r .floors/pins.txt -e . $(FLOOR_TOOLS)
	NUMBA_CACHE_DIR=.floors/numba .floors/bin/pytest -q $(FLOOR_TESTS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.14,<0.15"
