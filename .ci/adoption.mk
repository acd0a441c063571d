# SPDX-License-Identifier: BSD-3-Clause
# Tests and linters for all that is not Rust: the clients, the API reference, the examples and the manual.

.PHONY: test-adoption lint-adoption

ADOPTION := host/cli/tests/adoption
REFERENCE := host/server/src/reference
PYTHON_SOURCES := .ci/spdx .ci/coverage.py $(ADOPTION) examples/fraud-check examples/rate-limiter sdk/clients/python
SHELL_SOURCES = $(shell git grep -l '^.!/usr/bin/env bash' -- .ci examples $(ADOPTION))

# After `cargo test`, the first line has nothing to build.
test-adoption: toolchain servers built-clients
	cargo test --locked --workspace --no-run --quiet
	@.ci/need chromium:chromium curl:curl jq:jq openssl:openssl
	$(PYTHON)/pytest -c .ci/tools/pyproject.toml --rootdir . $(ADOPTION) -k '$(ONLY)'

lint-adoption: built-clients $(JAVA_FORMAT) $(ACTIONLINT) $(SHELLCHECK) $(CARGO_DENY)
	$(PYTHON)/ruff format --config .ci/tools/pyproject.toml --check $(PYTHON_SOURCES)
	$(PYTHON)/ruff check --config .ci/tools/pyproject.toml $(PYTHON_SOURCES)
	$(PYTHON)/mypy --config-file .ci/tools/pyproject.toml $(PYTHON_SOURCES)
	$(NODE)/biome ci --colors off --config-path .ci/tools/biome.json --error-on-warnings \
	  sdk/clients/typescript $(REFERENCE)/*.js $(REFERENCE)/*.css
	$(NODE)/tsc --noEmit --strict --allowJs --checkJs --target es2022 --module es2022 $(REFERENCE)/*.js
	java -jar $(JAVA_FORMAT) --dry-run --set-exit-if-changed $$(git ls-files '*.java')
	$(SHELLCHECK) $(SHELL_SOURCES)
	$(ACTIONLINT) -shellcheck $(SHELLCHECK)
	$(CARGO_DENY) --locked check bans licenses sources
