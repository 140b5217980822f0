# Thin wrappers over uv, which is fetched into .tools/ when it is not on PATH.
UV := $(shell command -v uv || echo .tools/bin/uv)
RUN := $(UV) run

.PHONY: demo test test-install lint bench study

demo: | $(UV)
	$(RUN) --no-default-groups bayeszoo check normal-gamma

test: | $(UV)
	$(RUN) pytest -n 2 --dist worksteal

# Installs a wheel into a new environment, and runs a check outside the checkout beside a user's own models.py.
test-install: | $(UV)
	rm -rf build dist
	$(UV) build --quiet --wheel
	$(UV) venv --quiet dist/env
	$(UV) pip install --quiet --python dist/env dist/*.whl
	cd "$$(mktemp -d)" && echo 'raise SystemExit("imported the wrong models")' > models.py \
		&& "$(CURDIR)/dist/env/bin/python" -m bayeszoo check normal-gamma
	rm -rf build dist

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
