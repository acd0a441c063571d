.PHONY: run build test lint bench toolchain servers

run: toolchain
	cargo run --locked --release -p velocity -- dev

build: toolchain
	cargo build --locked --release -p velocity -p velocity-tck

test: toolchain servers
	cargo test --locked --workspace

lint: toolchain
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target wasm32-wasip2 -p 'velocity-backend-*' -- -D warnings

bench: toolchain servers
	cargo build --locked --release -p velocity -p velocity-bench
	target/release/velocity-bench $(ONLY)

toolchain:
	@rustup target list --installed | grep -qx wasm32-wasip2 || rustup target add wasm32-wasip2

servers:
	@.ci/install-servers

include .ci/tools.mk .ci/adoption.mk .ci/release.mk sdk/clients/clients.mk
