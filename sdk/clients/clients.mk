# SPDX-License-Identifier: BSD-3-Clause
# Each client is assembled in target/clients: its directory here, plus the code that
# openapi-generator makes from the server's document, with the corrections that the directory holds.

.PHONY: clients built-clients test-java-client test-python-client test-typescript-client

CLIENTS := target/clients

# Leaves the packages in target/dist.
clients: built-clients
	mkdir -p $(DIST)
	cd $(CLIENTS)/java && $(MVN) --quiet -DskipTests package
	cp $(CLIENTS)/java/target/*.jar $(CLIENTS)/python/dist/*.whl $(DIST)
	cp $(CLIENTS)/java/pom.xml $(DIST)/velocity-client-$(VERSION).pom
	cd $(CLIENTS)/typescript && npm pack --silent --pack-destination $(DIST)

built-clients: $(CLIENTS)/java/.generated $(CLIENTS)/python/.built $(CLIENTS)/typescript/.built

.SECONDEXPANSION:
.PRECIOUS: $(CLIENTS)/%/.generated
$(CLIENTS)/%/.generated: host/server/openapi.yaml $$(shell find sdk/clients/$$* -type f) $(GENERATOR)
	rm -rf $(@D) && mkdir -p $(CLIENTS) && cp -R sdk/clients/$* $(@D) && cp LICENSE $(@D)
	java -XX:TieredStopAtLevel=1 -Dlog.level=error -jar $(GENERATOR) generate --input-spec $< \
	  --config $(@D)/generator.yaml --output $(@D)/generated > /dev/null
	$(foreach script,$(wildcard sdk/clients/$*/*.sed),find $(@D)/generated -type f \
	  \( -name '*.java' -o -name '*.py' \) -exec sed -i -f $(script) {} +)
	touch $@

$(CLIENTS)/python/.built: $(CLIENTS)/python/.generated $(PYTHON)/.installed
	$(PYTHON)/uv build --quiet --wheel --no-build-isolation --python $(PYTHON)/python $(@D)
	$(PYTHON)/uv pip install --quiet --reinstall-package velocity-client --python $(PYTHON)/python $(@D)/dist/*.whl
	touch $@

$(CLIENTS)/typescript/.built: $(CLIENTS)/typescript/.generated $(NODE)/.installed
	$(NODE)/tsc --project $(@D)
	$(NODE)/tsc --project $(@D)/test --typeRoots $(TOOLS)/node_modules/@types
	touch $@

# These take a `velocity dev` from VELOCITY_URL and VELOCITY_KEY. `make test-adoption` gives them one.
test-java-client: $(CLIENTS)/java/.generated
	cd $(<D) && $(MVN) test

test-python-client: $(CLIENTS)/python/.built
	cd $(<D) && $(PYTHON)/pytest test_client.py

test-typescript-client: $(CLIENTS)/typescript/.built
	cd $(<D) && node --test test/client.test.js
