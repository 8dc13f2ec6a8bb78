PYTHON ?= python3
BIN := .venv/bin
# .ci/run adds the extras that need servers.
EXTRAS ?= dev

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/clv demo demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile $(PYTEST_ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint dbt

# uv installs these 250 packages in seconds, where pip takes minutes.
.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@
