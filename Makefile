# Thin wrappers over uv, which is fetched into .tools/ when it is not on PATH.
UV := $(shell command -v uv || echo .tools/bin/uv)
RUN := $(UV) run

.PHONY: demo test lint bench study

demo: | $(UV)
	$(RUN) --no-default-groups bayeszoo check normal-gamma

test: | $(UV)
	$(RUN) pytest -n 2 --dist worksteal

lint: | $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench: | $(UV)
	$(RUN) --group bench python -m benchmarks

study: | $(UV)
	$(RUN) python -m benchmarks.study

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
