# SPDX-License-Identifier: BSD-3-Clause
# What takes a build of its own, or the internet. RELEASE.md describes these targets.

.PHONY: version audit coverage coverage-report archive test-install crates sbom checksums

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
HOST = $(shell rustc --print host-tuple)
ARCHIVE = velocity-$(VERSION)-$(HOST)
LIBRARIES := backend-sdk backend-aws document features sandbox engine gate server

INSTRUMENTED := $(CURDIR)/target/llvm-cov-target
CORE := host/(engine|gate)/
CORE_LINES := 85
OTHER_LINES := 75

version:
	@echo $(VERSION)

audit: $(CARGO_DENY)
	$(CARGO_DENY) --locked check advisories

# Tests kill their servers, so counters go straight to their files (%c) and not at exit.
# Guests cannot be instrumented, which leaves their coverage to the conformance kit.
coverage: toolchain servers
	rm -f $(INSTRUMENTED)/*.profraw
	RUSTC_WORKSPACE_WRAPPER=$(CURDIR)/.ci/instrument LLVM_PROFILE_FILE=$(INSTRUMENTED)/velocity-%m%c.profraw \
	  cargo test --locked --workspace --tests --no-fail-fast --target-dir $(INSTRUMENTED)
	$(MAKE) coverage-report

coverage-report: $(LLVM_COV)
	rustup component add llvm-tools
	$(LLVM_COV) llvm-cov report --json --summary-only --output-path target/coverage.json
	python3 .ci/coverage.py target/coverage.json '$(CORE)=$(CORE_LINES)' 'host/(?!bench/)=$(OTHER_LINES)'

archive: build target/THIRD-PARTY-LICENSES
	rm -rf target/$(ARCHIVE) && mkdir -p target/$(ARCHIVE)/components $(DIST)
	cp target/release/velocity target/release/velocity-tck LICENSE target/THIRD-PARTY-LICENSES CHANGELOG.md target/$(ARCHIVE)
	for name in $(notdir $(wildcard backends/*)); do \
	  cp target/guests/wasm32-wasip2/guest/velocity_backend_$$name.wasm target/$(ARCHIVE)/components/$$name.wasm || exit; \
	done
	tar -czf $(DIST)/$(ARCHIVE).tar.gz -C target $(ARCHIVE)
	place=$$(mktemp -d) && trap 'rm -rf "$$place"' EXIT && \
	  tar -xzf $(DIST)/$(ARCHIVE).tar.gz -C "$$place" && .ci/try-binary "$$place/$(ARCHIVE)/velocity"

# The binaries contain these crates, whose licences must go with them. Some crates name a licence
# and ship no text, so a list comes first.
target/THIRD-PARTY-LICENSES: Cargo.lock
	cargo tree --locked --workspace --edges normal --prefix none --format '{p}: {l}, {r}' \
	  --target $(HOST) --target wasm32-wasip2 > $@
	sed '/^velocity/d; /(\*)$$/d; /^$$/d' $@ | sort -u -o $@
	cargo vendor --locked --quiet --versioned-dirs target/vendor > /dev/null
	cd target/vendor && find . -type f | grep -iE '/(licen[cs]e|copying|notice)[^/]*$$' | sort | xargs tail -v -n +1 >> ../$(@F)
	rm -rf target/vendor

test-install: toolchain
	place=$$(mktemp -d) && trap 'rm -rf "$$place"' EXIT && \
	  (cd "$$place" && cargo install --locked --git "file://$(CURDIR)" --root . velocity) && \
	  .ci/try-binary "$$place/bin/velocity"

crates:
	CARGO_PROFILE_DEV_DEBUG=false cargo package --locked $(LIBRARIES:%=--package velocity-%)
	mkdir -p $(DIST) && cp $(LIBRARIES:%=target/package/velocity-%-$(VERSION).crate) $(DIST)

sbom: $(SYFT)
	SYFT_CHECK_FOR_APP_UPDATE=false $(SYFT) scan file:Cargo.lock --source-name velocity \
	  --source-version $(VERSION) --output spdx-json=$(DIST)/velocity-$(VERSION).spdx.json

checksums:
	cd $(DIST) && sha256sum velocity* > SHA256SUMS
