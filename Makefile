# Every target sets up what it needs in .venv. It takes only Python 3.14+, Rust and make.
PYTHON ?= python3
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python
BIN := $(VIRTUAL_ENV)/bin
# The oldest supported scikit-learn, kept apart from the reference release, and its short test run.
OLDEST := $(VIRTUAL_ENV)/oldest/site-packages
ON_OLDEST := tests/drivers/test_same_results.py tests/splitting/test_clients.py \
	tests/metrics/test_scorers.py tests/test_stored.py

.PHONY: demo test lint bench fuzz build wheel

demo: build
	$(BIN)/python examples/demo.py

test: build .venv/group-dev .venv/oldest
	cargo test --quiet
	$(BIN)/pytest --numprocesses auto
	PYTHONPATH=$(OLDEST) $(BIN)/pytest --numprocesses auto $(ON_OLDEST)

lint: build .venv/group-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --check
	cargo clippy --all-targets --features python -- -D warnings

bench: build .venv/group-bench
	$(BIN)/python benches/run.py $(ARGS)

# Needs cargo-fuzz, a nightly toolchain, and a Python with a shared library.
fuzz: build .venv/group-dev
	PYTHONPATH=$$($(BIN)/python -c "import site; print(site.getsitepackages()[0])") \
	LD_LIBRARY_PATH=$$($(BIN)/python -c "import sysconfig; print(sysconfig.get_config_var('LIBDIR'))") \
	ASAN_OPTIONS=detect_leaks=0 cargo +nightly fuzz run twins -- -max_total_time=120 -detect_leaks=0
	$(BIN)/python tests/robustness/fuzzing.py extension 3000 $$$$
	$(BIN)/python tests/robustness/fuzzing.py public 1000 $$$$

build: .venv/group-build
	$(BIN)/maturin develop --release --extras plot

wheel: .venv/group-build
	$(BIN)/maturin build --release --out dist

.venv/group-%: pyproject.toml | .venv/ready
	$(BIN)/pip install --quiet --group $*
	touch $@

.venv/oldest: pyproject.toml | .venv/ready
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(OLDEST) --group oldest
	touch $@

.venv/ready:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@
