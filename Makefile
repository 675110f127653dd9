PYTHON ?= python3

.PHONY: demo test lint clean

demo: .venv-demo/installed
	.venv-demo/bin/unobserved demo

test: .venv-test/installed
	.venv-test/bin/python -m pytest

lint: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy

clean:
	rm -rf .venv-demo .venv-test

.venv-test/installed: EXTRAS = [test,lint]
.venv-demo/installed .venv-test/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS)'
	@touch $@
