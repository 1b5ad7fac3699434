# `make run` and `make test` do all their own set-up.

BIN := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: run test fuzz build setup bench gpu-kit dist lock lint

run: setup
	@PATH="$(abspath $(BIN)):$$PATH" examples/tour.sh

test: setup
	OXIDE_BIN=$(BIN) cargo test --workspace --locked

# The long form of the tests that look for wrong PTX. Each variable is a range of seeds.
FUZZ_SWEEP ?= 0..154
FUZZ_LLVM ?= 0..100000
FUZZ_MIR ?= 100000..105000
FUZZ := OXIDE_BIN=$(BIN) cargo test -p oxide-stress --test differential --locked -- --nocapture

fuzz: setup
	OXIDE_SEEDS=$(FUZZ_SWEEP) $(FUZZ) sweep
	OXIDE_SEEDS=$(FUZZ_LLVM) $(FUZZ) through_llvm
	OXIDE_SEEDS=$(FUZZ_MIR) $(FUZZ) through_mir

build:
	cargo build --workspace --release --locked

# The MIR front end is optional: the tools say why it is missing, and use the llvm one.
setup: build
	@$(BIN)/oxide-translate --setup || echo "make: going on without the MIR front end; the llvm front end takes its place" >&2

bench: setup
	python3 -B bench/sass.py --bin $(BIN)
	python3 -B bench/tools.py --bin $(BIN)
	python3 -B bench/single_source.py --bin $(BIN)
	python3 -B bench/models.py --bin $(BIN)
	python3 -B bench/sanitizer.py --bin $(BIN)
	$(BIN)/oxide-bench-cpu

gpu-kit: setup
	rm -rf $(dir $(BIN))gpu-kit
	$(BIN)/oxide-gpu-kit-pack -o $(dir $(BIN))gpu-kit

dist: build
	utils/dist.sh $(BIN)

# Run this after a change to Cargo.lock.
lock:
	cp Cargo.lock tools/oxide-tools
	cargo update --workspace --quiet --manifest-path tools/oxide-tools/Cargo.toml

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	for manifest in fuzz/Cargo.toml examples/gemm/Cargo.toml examples/gpt2/Cargo.toml examples/rays/Cargo.toml; do \
		cargo fmt --manifest-path $$manifest --check && \
		cargo clippy --manifest-path $$manifest --target-dir target --all-targets -- -D warnings || exit 1; \
	done
	lib/frontend/lint-driver
	ruff check .
	ruff format --check .
	mypy --strict bench test/lit/lit.cfg.py
