# SPDX-License-Identifier: BSD-3-Clause
.PHONY: run build test campaign lint bench bench-features bench-stages toolchain servers

run: toolchain
	cargo run --locked --release -p velocity -- dev

build: toolchain
	cargo build --locked --release -p velocity -p velocity-tck

test: toolchain servers
	cargo test --locked --workspace
	$(MAKE) test-adoption

SEED ?= 1
ROUNDS ?= 25
campaign: toolchain servers
	CAMPAIGN_SEED=$(SEED) CAMPAIGN_ROUNDS=$(ROUNDS) cargo test --locked --workspace --test end_to_end campaign -- --nocapture

lint: toolchain
	.ci/spdx check
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets $(MEASURE) -- -D warnings
	cargo clippy --locked --target wasm32-wasip2 -p 'velocity-backend-*' -p velocity-sandbox-puppet -- -D warnings
	$(MAKE) -C examples/backends/python lint
	$(MAKE) lint-adoption

MEASURE := --features velocity-bench/measure
THROTTLECRAB := target/tools/throttlecrab/bin/throttlecrab-server

bench: toolchain servers $(THROTTLECRAB)
	cargo build --locked --release -p velocity -p velocity-bench $(MEASURE)
	PATH="$(abspath $(dir $(THROTTLECRAB))):$$PATH" target/release/velocity-bench $(ARGS)

bench-features:
	$(MAKE) bench ARGS="--timings $(ARGS)"

bench-stages: toolchain
	cargo bench --locked -p velocity -p velocity-bench $(MEASURE) --bench stages

$(THROTTLECRAB):
	@.ci/need protoc:protobuf-compiler
	cargo install --locked --root target/tools/throttlecrab throttlecrab-server@0.4.40

toolchain:
	@rustup target list --installed | grep -qx wasm32-wasip2 || rustup target add wasm32-wasip2

servers:
	@.ci/install-servers

include .ci/tools.mk .ci/adoption.mk .ci/release.mk sdk/clients/clients.mk
