# SPDX-License-Identifier: BSD-3-Clause
WIT := ../../../wit
TOOLS := target/tools/bin
COMPONENTIZE := $(TOOLS)/componentize-py --quiet --wit-path $(WIT) --world counting-backend

.PHONY: lint
.DELETE_ON_ERROR:

target/backend.wasm: app.py store.py $(wildcard $(WIT)/*.wit) target/tools/installed
	$(COMPONENTIZE) componentize app --output $@

lint: target/tools/installed
	rm -rf target/bindings
	$(COMPONENTIZE) bindings target/bindings
	$(TOOLS)/ruff format --check
	$(TOOLS)/ruff check
	$(TOOLS)/mypy

target/tools/installed: requirements.txt
	python3 -m venv target/tools
	$(TOOLS)/pip install --quiet --disable-pip-version-check --requirement requirements.txt
	touch $@
