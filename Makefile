# Needs only Python 3.11 or later. uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --extra cluster --extra surprise --extra implicit

.PHONY: demo test lint

demo: $(UV)
	$(UV) run --locked --no-dev recpilot demo

test: $(UV)
	$(RUN) pytest -n auto --dist loadfile

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.14,<0.15"
