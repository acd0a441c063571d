# SPDX-License-Identifier: BSD-3-Clause
# Pinned tools, each installed under target/tools when a target first needs it.

TOOLS := $(CURDIR)/target/tools
DIST := $(CURDIR)/target/dist
MVN := mvn --batch-mode --no-transfer-progress

# A recipe that fails must not leave its tool looking installed.
.DELETE_ON_ERROR:

PYTHON := $(TOOLS)/python/bin
$(PYTHON)/.installed: .ci/tools/requirements.txt
	python3 -m venv --clear $(TOOLS)/python
	$(PYTHON)/pip install --quiet uv==0.13.8
	$(PYTHON)/uv pip install --quiet --python $(PYTHON)/python --requirements $<
	touch $@

NODE := $(TOOLS)/node_modules/.bin
$(NODE)/.installed: .ci/tools/package.json .ci/tools/package-lock.json
	@.ci/need npm:npm
	mkdir -p $(TOOLS) && cp $^ $(TOOLS)
	cd $(TOOLS) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# From Maven Central. The stem is GROUP+ARTIFACT+VERSION+jar, with an optional +CLASSIFIER.
GENERATOR := $(TOOLS)/maven/org.openapitools+openapi-generator-cli+7.27.0+jar/tool.jar
JAVA_FORMAT := $(TOOLS)/maven/com.google.googlejavaformat+google-java-format+1.28.0+jar+all-deps/tool.jar
.PRECIOUS: $(TOOLS)/maven/%/tool.jar
$(TOOLS)/maven/%/tool.jar:
	@.ci/need javac:default-jdk-headless mvn:maven
	$(MVN) --quiet org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy \
	  -Dartifact=$(subst +,:,$*) -DoutputDirectory=$(@D)
	mv $(@D)/*.jar $@

# From conda-forge. The directory is PACKAGE+VERSION.
ACTIONLINT := $(TOOLS)/conda/actionlint+1.7.12/bin/actionlint
CARGO_DENY := $(TOOLS)/conda/cargo-deny+0.19.0/bin/cargo-deny
LLVM_COV := $(TOOLS)/conda/cargo-llvm-cov+0.8.5/bin/cargo-llvm-cov
SHELLCHECK := $(TOOLS)/conda/shellcheck+0.11.0/bin/shellcheck
SYFT := $(TOOLS)/conda/syft+1.44.0/bin/syft
$(TOOLS)/conda/%:
	micromamba create --yes --quiet --channel conda-forge --prefix $(abspath $(@D)/..) \
	  $(subst +,=,$(firstword $(subst /, ,$*)))
