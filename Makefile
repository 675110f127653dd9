# The tests need h5py, and the peers flopsearch, antecedent and pygam, which have no build for Python 3.15 yet.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)

.PHONY: demo test test-lowest lint reproduce clean

demo: .venv-demo/installed
	.venv-demo/bin/unobserved demo penguins

test: .venv-test/installed
	.venv-test/bin/python -m pytest

# The tests again, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv-lowest/installed
	.venv-lowest/bin/python -m pytest

lint: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports

# Reruns the papers' experiments; see docs/reproduction.md.
ifneq ($(filter reproduce,$(MAKECMDGOALS)),)
ifeq ($(DATA),)
$(error Name the folder of data sets: make reproduce DATA=folder)
endif
endif
reproduce: .venv-reproduce/installed
	.venv-reproduce/bin/python -m benchmarks.reproduce "$(DATA:~/%=$(HOME)/%)" $(if $(filter-out 0,$(QUICK)),--quick) $(if $(REDO),--redo $(REDO))

clean:
	rm -rf .venv-demo .venv-test .venv-lowest .venv-reproduce

.venv-demo/installed: EXTRAS = [examples]
.venv-test/installed: EXTRAS = [test,lint]
.venv-lowest/installed: EXTRAS = [test]
.venv-lowest/installed: PINS = $$($(PYTHON) .ci/lowest_versions.py)
.venv-reproduce/installed: EXTRAS = [peers]
.venv-demo/installed .venv-test/installed .venv-lowest/installed .venv-reproduce/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.14 or later is needed: make PYTHON=python3.14" if sys.version_info < (3, 14) else 0)'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS)' $(PINS)
	@touch $@
