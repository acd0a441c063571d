openapi: 3.1.0
info:
  title: Velocity
  version: 0.1.0
  description: >-
    Record an event and get back, in the same call, counts, sums and distinct counts for its
    subjects over time windows. Each operation's `x-role` is the role that its key needs.
  license: {name: BSD-3-Clause, identifier: BSD-3-Clause}
servers:
  - url: http://127.0.0.1:8080
security:
  - apiKey: []
  - bearer: []
tags:
  - {name: counting, description: Events and their values.}
  - {name: discovery, description: What a server offers.}
  - {name: admin, description: "Features, history, erasure and the audit log."}
  - {name: gate, description: The Version Gate. The role `gate` may also do what takes `gate-read`.}
  - {name: probes, description: For load balancers and orchestrators.}

paths:
  /v1/{namespace}/record:
    post:
      operationId: record
      tags: [counting]
      summary: Count an event, and read its features just after
      x-role: record
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Deadline"
        - name: Idempotency-Key
          in: header
          description: Does what `idempotencyKey` does. If both are given they must be equal.
          schema: {type: string, minLength: 1}
      requestBody: {$ref: "#/components/requestBodies/Event"}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/record/batch:
    post:
      operationId: recordBatch
      tags: [counting]
      summary: Count several events, in order
      x-role: record
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Deadline"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RecordBatch"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/query:
    post:
      operationId: query
      tags: [counting]
      summary: Read the features that an event would get, and count nothing
      x-role: query
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Deadline"
      requestBody: {$ref: "#/components/requestBodies/Event"}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/query/batch:
    post:
      operationId: queryBatch
      tags: [counting]
      summary: Make several queries
      x-role: query
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Deadline"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/QueryBatch"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/capabilities:
    get:
      operationId: getCapabilities
      tags: [discovery]
      summary: What each backend that the namespace can count on declares
      x-role: query
      parameters:
        - $ref: "#/components/parameters/Namespace"
      responses:
        "200":
          description: The declarations.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Capabilities"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/features:
    get:
      operationId: getFeatures
      tags: [discovery]
      summary: The namespace's feature definitions
      x-role: query
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: version
          in: query
          description: Any version that the namespace has had. The audit log lists them.
          schema: {type: string}
        - name: If-None-Match
          in: header
          schema: {type: string}
      responses:
        "200":
          description: The definitions. As YAML, they are a feature file.
          headers:
            ETag:
              description: The version, in quotes.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeatureSet"}
            application/yaml:
              schema: {$ref: "#/components/schemas/FeatureSet"}
        "304":
          description: The version is the one in `If-None-Match`.
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: replaceFeatures
      tags: [admin]
      summary: Replace the feature definitions, all or nothing
      description: >-
        Other replicas follow within about a second. A namespace that watches a file takes only a
        dry run, and otherwise answers `MANAGED_BY_FILE`.
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: dryRun
          in: query
          description: Only say what would change.
          schema: {type: boolean}
        - name: If-Match
          in: header
          description: Go ahead only if this is the current version.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FeatureSet"}
          application/yaml:
            schema: {$ref: "#/components/schemas/FeatureSet"}
      responses:
        "200":
          description: What changed, or would.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Replacement"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/import:
    post:
      operationId: importEvents
      tags: [admin]
      summary: Count a stream of events, at low priority
      description: >-
        The body is NDJSON, a JSON array or YAML, of any length; its content tells which. If the
        import stops early, the problem carries the report so far.
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: importId
          in: query
          description: Gives each event without a key one from its position, so that a rerun is safe.
          schema: {type: string, minLength: 1, maxLength: 128}
        - name: countAsNow
          in: query
          description: Count events that have a `timestamp` now. Otherwise they are rejected.
          schema: {type: boolean}
      requestBody: {$ref: "#/components/requestBodies/Lines"}
      responses:
        "200":
          description: What became of the events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ImportReport"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/seed:
    post:
      operationId: seedBuckets
      tags: [admin]
      summary: Write history directly, from buckets or from an export
      description: >-
        A bucket is a line with `feature`, `subject`, `start`, and `value` or `members`, and with
        `dimensions` if the feature has `per`. Seeding it again replaces its value and unites its
        members. If the seed stops early, the problem carries the report so far.
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: backend
          in: query
          description: Write to this backend, and not to each feature's own.
          schema: {type: string}
        - name: completeSince
          in: query
          description: >-
            Declares history whole from this time, which clears `partial`. It holds for the features
            that the body names, or for all if the body is empty, but for none that had a reject.
          schema: {type: string, format: date-time}
        - name: features
          in: query
          description: The features that `completeSince` is for, with commas between them.
          schema: {type: string}
        - name: addToRecorded
          in: query
          description: >-
            Says that what a backend holds for an export's subjects came after the export. Otherwise
            a seed that could double counts is refused.
          schema: {type: boolean}
      requestBody: {$ref: "#/components/requestBodies/Lines"}
      responses:
        "200":
          description: What became of the lines.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SeedReport"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/export:
    get:
      operationId: exportCounters
      tags: [admin]
      summary: All counter state, in a form that a seed accepts
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: backend
          in: query
          description: Only what this backend holds, including what features left when they moved.
          schema: {type: string}
      responses:
        "200":
          description: >-
            Each line is an object with one member: `export` first, then `series`, `entry` and
            `unmovable`, and `end` last. An export without `end` has failed.
          content:
            application/x-ndjson:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/purge:
    post:
      operationId: purge
      tags: [admin]
      summary: Erase a subject or the namespace on every backend
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Purge"}
      responses:
        "200":
          description: A further pass over each backend found nothing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Erasure"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/audit:
    get:
      operationId: getAuditLog
      tags: [admin]
      summary: Purges, seeds, imports, exports and changes of features, newest first
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - name: action
          in: query
          schema: {$ref: "#/components/schemas/AuditAction"}
        - name: key
          in: query
          description: The name of an API key.
          schema: {type: string}
        - name: subjectHash
          in: query
          description: As a purge gave it.
          schema: {type: string}
        - name: since
          in: query
          description: Only what began at this time or later.
          schema: {type: string, format: date-time}
        - name: until
          in: query
          description: Only what began before this time.
          schema: {type: string, format: date-time}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - name: cursor
          in: query
          description: The previous page's `next`.
          schema: {type: string}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AuditPage"}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: getHealth
      tags: [probes]
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is, whatever the state of its stores.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [probes]
      summary: Whether this replica should get traffic
      security: []
      responses:
        "200":
          description: It can serve all features (`READY`) or some (`DEGRADED`).
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Readiness"}
        "503": {$ref: "#/components/responses/Problem"}

  /openapi.json:
    get:
      operationId: getOpenApi
      tags: [discovery]
      summary: This document
      security: []
      responses:
        "200":
          description: The document.
          content:
            application/json:
              schema: {type: object}

  /docs:
    get:
      operationId: getReference
      tags: [discovery]
      summary: This document as a page, from which requests can be sent
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}

  /v1/{namespace}/gate/resources:
    get:
      operationId: listResources
      tags: [gate]
      summary: The namespace's resources, by name, 100 at a time
      x-role: gate-read
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Deadline"
        - name: after
          in: query
          description: The `next` of the page before.
          schema: {$ref: "#/components/schemas/Name"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Resources"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}:
    put:
      operationId: createResource
      tags: [gate]
      summary: Create a resource, unless it exists with this policy
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody:
        description: An empty body is taken for the default policy, as `{}` is.
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Policy"}
      responses:
        "200": {$ref: "#/components/responses/Resource"}
        "201": {$ref: "#/components/responses/Resource"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getResource
      tags: [gate]
      summary: A resource's versions and open sessions
      x-role: gate-read
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Deadline"
      responses:
        "200": {$ref: "#/components/responses/Resource"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/writes:
    post:
      operationId: beginWrite
      tags: [gate]
      summary: Begin a write, which makes the next version
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody: {$ref: "#/components/requestBodies/Begin"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/reads:
    post:
      operationId: beginRead
      tags: [gate]
      summary: Begin a live read, which keeps writers out
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody: {$ref: "#/components/requestBodies/Begin"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/snapshots:
    post:
      operationId: beginSnapshot
      tags: [gate]
      summary: Begin a snapshot of the active version, and call its participants
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody: {$ref: "#/components/requestBodies/Begin"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/recoveries:
    post:
      operationId: beginRecovery
      tags: [gate]
      summary: Begin the recovery from an uncertain write
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody: {$ref: "#/components/requestBodies/Begin"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}:
    get:
      operationId: getSession
      tags: [gate]
      summary: A session that is open, or ended within the retention
      x-role: gate-read
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/Deadline"
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/renew:
    post:
      operationId: renewSession
      tags: [gate]
      summary: Extend a lease
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Renewal"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/complete:
    post:
      operationId: completeSession
      tags: [gate]
      summary: Activate a write, publish a snapshot or end a read
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/abort:
    post:
      operationId: abortSession
      tags: [gate]
      summary: End a session that has changed nothing
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/uncertain:
    post:
      operationId: reportUncertain
      tags: [gate]
      summary: End a write that may have changed some of the data
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/resolve:
    post:
      operationId: resolveRecovery
      tags: [gate]
      summary: End a recovery, and say which version the data holds
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - $ref: "#/components/parameters/Deadline"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Resolving"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/sessions/{session}/components/{component}:
    put:
      operationId: uploadComponent
      tags: [gate]
      summary: Add a component to a snapshot session
      x-role: gate
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Session"
        - $ref: "#/components/parameters/Component"
        - $ref: "#/components/parameters/FencingToken"
        - $ref: "#/components/parameters/RecordedKey"
        - name: X-Checksum-SHA256
          in: header
          description: What the bytes, as sent, must hash to, in hex.
          schema: {type: string, pattern: "^[0-9A-Fa-f]{64}$"}
      requestBody:
        description: The bytes, with a `Content-Length` and perhaps a `Content-Encoding`.
        required: true
        content:
          application/octet-stream: {schema: {type: string, format: binary}}
          application/json: {schema: {type: string, format: binary}}
          application/x-ndjson: {schema: {type: string, format: binary}}
      responses:
        "201":
          description: The component, also if it had been uploaded before.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Component"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/snapshots/{version}:
    get:
      operationId: getSnapshot
      tags: [gate]
      summary: A stored snapshot's manifest
      x-role: gate-read
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Deadline"
        - name: version
          in: path
          required: true
          description: A version's number, `current` or `latest`.
          schema: {type: string, pattern: "^([0-9]{1,19}|current|latest)$"}
          example: latest
        - name: duringWrite
          in: query
          description: Whether `current` and `latest` are refused while a write is open.
          schema: {type: string, enum: [allow, reject], default: allow}
      responses:
        "200":
          description: The manifest.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/{namespace}/gate/resources/{resource}/snapshots/{version}/components/{component}:
    get:
      operationId: downloadComponent
      tags: [gate]
      summary: A component's bytes
      x-role: gate-read
      parameters:
        - $ref: "#/components/parameters/Namespace"
        - $ref: "#/components/parameters/Resource"
        - $ref: "#/components/parameters/Component"
        - {name: version, in: path, required: true, schema: {$ref: "#/components/schemas/Serial"}, example: "1"}
        - {name: If-None-Match, in: header, schema: {type: string}}
      responses:
        "200":
          description: >-
            The bytes, with their type and encoding, and their SHA-256 as the `ETag`. If they turn
            out to be corrupt, the connection is cut before the last of them.
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
            application/json: {schema: {type: string, format: binary}}
            application/x-ndjson: {schema: {type: string, format: binary}}
        "304": {description: The client has these bytes.}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    apiKey: {type: apiKey, in: header, name: X-API-Key}
    bearer: {type: http, scheme: bearer}

  parameters:
    Namespace:
      name: namespace
      in: path
      required: true
      schema: {type: string, pattern: "^[a-z0-9_-]{1,64}$"}
    Deadline:
      name: X-Deadline-Ms
      in: header
      description: >-
        How long to wait, from the request's arrival. The default is 1,000 unless the configuration
        or a backend sets another. More than 60,000 counts as 60,000.
      schema: {type: integer, format: int64, minimum: 1}
    Resource:
      name: resource
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
      example: catalogue
    Session:
      name: session
      in: path
      required: true
      schema: {type: string}
      example: 6f1c0e52a97b4d38b0e4c1d27a8f9350
    Component:
      name: component
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
      example: products
    FencingToken:
      name: X-Fencing-Token
      in: header
      required: true
      description: As the session's begin gave it.
      schema: {$ref: "#/components/schemas/Serial"}
    RecordedKey:
      name: Idempotency-Key
      in: header
      description: >-
        Has the reply recorded, even a refusal, for 24 hours by default. The same request then gets
        it again, with `Idempotent-Replayed: true`. A key belongs to its resource.
      schema: {type: string, minLength: 1}

  requestBodies:
    Lines:
      content:
        application/x-ndjson:
          schema: {type: string, format: binary}
    Event:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Event"}
    Begin:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Begin"}

  responses:
    Answer:
      description: A value or a typed failure for each feature.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Answer"}
    Results:
      description: A result for each entry, in order.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Results"}
    Problem:
      description: >-
        An RFC 9457 problem. For a record or a query, a 409, 429, 503 or 504 carries `features` or
        `results`, which say what was written, unless the request never reached the engine.
      headers:
        Retry-After:
          description: Seconds, with `OVERLOADED`.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Resource:
      description: The resource.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Resource"}
    Session:
      description: The session.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Session"}

  schemas:
    Integer:
      type: string
      pattern: "^-?[0-9]+$"
      description: An integer as text, so that no client rounds it.

    Event:
      type: object
      description: A field that is null counts as left out.
      additionalProperties: false
      required: [subject]
      properties:
        subject:
          type: string
          pattern: "^[^:]+:[\\s\\S]+$"
          description: The type and the value, split at the first colon.
          examples: ["card:1234"]
        dimensions:
          type: object
          description: >-
            An empty or null value counts as absent. A JSON number or boolean is accepted too, as
            the text that was typed.
          additionalProperties: {type: [string, "null"]}
        value:
          type: string
          pattern: "^-?[0-9]{1,28}$"
          description: >-
            What sums add, in cents or any other whole unit. A JSON integer is read exactly too.
          examples: ["14950"]
        idempotencyKey:
          type: string
          minLength: 1
          description: Makes a repeat count only what earlier tries missed. It belongs to the subject.
        features:
          type: array
          items: {type: string}
          description: Narrows the reply to these features.
        windows:
          type: array
          items: {type: string}
          description: Narrows the reply to these windows, in any spelling.
        only:
          type: array
          items: {type: string}
          description: Narrows the write to these features. The others are `SKIPPED`.
        backend:
          type: string
          description: Refuses the event, before any write, if a returned feature lives elsewhere.
        timestamp:
          type: string
          description: Ignored. Events count when they arrive.

    RecordBatch:
      type: object
      additionalProperties: false
      required: [events]
      properties:
        events:
          type: array
          items: {$ref: "#/components/schemas/Event"}

    QueryBatch:
      type: object
      additionalProperties: false
      required: [queries]
      properties:
        queries:
          type: array
          items: {$ref: "#/components/schemas/Event"}

    Answer:
      type: object
      required: [version, features]
      properties:
        version: {$ref: "#/components/schemas/Version"}
        features: {$ref: "#/components/schemas/FeatureResults"}

    Results:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items: {$ref: "#/components/schemas/Result"}

    Result:
      type: object
      description: Either `version` and `features`, or `problem`.
      properties:
        version: {$ref: "#/components/schemas/Version"}
        features: {$ref: "#/components/schemas/FeatureResults"}
        problem: {$ref: "#/components/schemas/Problem"}

    Version:
      type: string
      description: Identifies the namespace's whole set of definitions.

    FeatureResults:
      type: object
      description: By the feature's name.
      additionalProperties: {$ref: "#/components/schemas/FeatureResult"}

    FeatureResult:
      type: object
      description: Has `windows`, or else a `failure` or a `reason` that says why not.
      properties:
        status:
          type: string
          enum: [APPLIED, DUPLICATE, SKIPPED, FAILED, UNKNOWN]
          description: >-
            Absent from a query. `FAILED` was certainly not written, and `UNKNOWN` may have been.
        definition:
          type: string
          description: Changes with any part of this feature's definition.
        windowType: {type: string, enum: [SLIDING, TUMBLING]}
        reason:
          type: string
          description: Why the event does not count here, or does not say whose values to read.
        failure: {$ref: "#/components/schemas/Failure"}
        idempotent:
          type: boolean
          description: >-
            Present, and false, if the event had a key that this feature's backend cannot keep.
            A retry would count again.
        readYourWrite: {type: string, enum: [ATOMIC, SNAPSHOT, BEST_EFFORT]}
        asOf: {type: string, format: date-time}
        windows:
          type: object
          description: By the window's spelling in the feature file.
          additionalProperties: {$ref: "#/components/schemas/WindowResult"}

    WindowResult:
      type: object
      description: Has either `value` or `failure`.
      required: [exact, partial, start, end]
      properties:
        value: {$ref: "#/components/schemas/Integer"}
        failure: {$ref: "#/components/schemas/Failure"}
        exact: {type: boolean}
        partial:
          type: boolean
          description: The window reaches back before the time since which its data is complete.
        seeded:
          type: boolean
          description: Present, and true, if the value includes seeded data.
        start: {type: string, format: date-time}
        end: {type: string, format: date-time}

    Failure:
      type: object
      required: [code, detail]
      properties:
        code:
          type: string
          enum:
            - UNAVAILABLE
            - DEADLINE_EXCEEDED
            - OVERLOADED
            - IDEMPOTENCY_CONFLICT
            - UNKNOWN_FEATURE
            - CARDINALITY_CAP_EXCEEDED
            - OVERFLOW
        detail: {type: string}
        atLeast: {$ref: "#/components/schemas/Integer"}

    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: {type: string, format: uri-reference}
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          description: What to branch on. `RATE_LIMITED` is reserved for quotas, and is never sent.
          enum:
            - VALIDATION
            - UNAUTHENTICATED
            - FORBIDDEN
            - NOT_FOUND
            - UNKNOWN_NAMESPACE
            - UNKNOWN_VERSION
            - METHOD_NOT_ALLOWED
            - IDEMPOTENCY_CONFLICT
            - MANAGED_BY_FILE
            - PRECONDITION_FAILED
            - TOO_LARGE
            - UNSUPPORTED_WINDOW
            - UNKNOWN_FEATURE
            - INVALID_FEATURES
            - MIXED_BACKENDS
            - OVERLOADED
            - RATE_LIMITED
            - UNAVAILABLE
            - DEADLINE_EXCEEDED
            - BASE_MISMATCH
            - CAPTURE_PENDING
            - CHECKSUM_MISMATCH
            - COMPONENTS_MISSING
            - COMPONENT_NOT_FOUND
            - CURRENT_SNAPSHOT_UNAVAILABLE
            - INVALID_TRANSITION
            - LENGTH_REQUIRED
            - NOT_OFFERED
            - NOT_RENEWABLE
            - NO_ACTIVE_VERSION
            - PARTICIPANT_FAILED
            - POLICY_CONFLICT
            - READ_ACTIVE
            - RECOVERY_ACTIVE
            - RECOVERY_NOT_REQUIRED
            - RECOVERY_REQUIRED
            - RESOURCE_NOT_FOUND
            - SESSION_ENDED
            - SESSION_NOT_FOUND
            - SNAPSHOTS_DISABLED
            - SNAPSHOT_ACTIVE
            - SNAPSHOT_CONFLICT
            - SNAPSHOT_EXISTS
            - SNAPSHOT_NOT_FOUND
            - SNAPSHOT_REQUIRED
            - STALE_FENCING_TOKEN
            - TOO_MANY_COMPONENTS
            - TOO_MANY_READS
            - UNSUPPORTED_MEDIA_TYPE
            - WRITE_ACTIVE
        detail: {type: string}
        instance:
          type: string
          description: The request's path. Absent from a problem within a batch or an export.
        field:
          type: string
          description: The field, header or parameter at fault.
          examples: [dimensions.ip]
        blockedBy: {$ref: "#/components/schemas/Holder"}
        activeVersion: {$ref: "#/components/schemas/VersionOrNone"}
        state: {$ref: "#/components/schemas/SessionState"}
        missing:
          type: array
          items: {type: string}
        version: {$ref: "#/components/schemas/Version"}
        features: {$ref: "#/components/schemas/FeatureResults"}
        results:
          type: array
          items: {$ref: "#/components/schemas/Result"}
        errors:
          type: array
          description: With `INVALID_FEATURES`.
          items: {$ref: "#/components/schemas/FeatureError"}
        accepted: {$ref: "#/components/schemas/Tally"}
        duplicates: {$ref: "#/components/schemas/Tally"}
        rejected: {$ref: "#/components/schemas/Tally"}
        unmatched: {$ref: "#/components/schemas/Tally"}
        keysIgnored: {$ref: "#/components/schemas/Tally"}
        expired: {$ref: "#/components/schemas/Tally"}
        rejects: {$ref: "#/components/schemas/Rejects"}
        unmovable: {type: array, items: {$ref: "#/components/schemas/Unmovable"}}
        complete: {type: array, items: {type: string}}

    FeatureError:
      type: object
      required: [line, column, path, message]
      properties:
        line: {type: integer}
        column: {type: integer}
        path: {type: string, examples: ["features[2].windows"]}
        message: {type: string}

    Replacement:
      type: object
      required: [version, previous, dryRun, startsAfresh, changes]
      properties:
        version: {$ref: "#/components/schemas/Version"}
        previous: {$ref: "#/components/schemas/Version"}
        dryRun: {type: boolean}
        startsAfresh:
          type: array
          description: The features that begin at zero.
          items: {type: string}
        changes: {type: array, items: {$ref: "#/components/schemas/FeatureChange"}}

    FeatureChange:
      type: object
      required: [feature, change, freshWindows, droppedWindows]
      properties:
        feature: {type: string}
        change:
          type: string
          description: >-
            A `RESTARTED` feature counts something else, and a `MOVED` one has another backend. A
            `CHANGED` one keeps its counts.
          enum: [ADDED, REMOVED, RESTARTED, MOVED, CHANGED]
        freshWindows:
          type: array
          description: The windows that are `partial` until they have filled.
          items: {type: string}
        droppedWindows: {type: array, items: {type: string}}

    Tally: {type: integer, format: int64}

    ImportReport:
      type: object
      description: >-
        Each event is accepted, a duplicate or rejected. Of the accepted, no feature counts those
        that are `unmatched`, and a rerun would count the `keysIgnored` again.
      required: [accepted, duplicates, rejected, unmatched, keysIgnored, rejects]
      properties:
        accepted: {$ref: "#/components/schemas/Tally"}
        duplicates: {$ref: "#/components/schemas/Tally"}
        rejected: {$ref: "#/components/schemas/Tally"}
        unmatched: {$ref: "#/components/schemas/Tally"}
        keysIgnored: {$ref: "#/components/schemas/Tally"}
        rejects: {$ref: "#/components/schemas/Rejects"}

    SeedReport:
      type: object
      description: Of the accepted, no window reaches back to those that are `expired`.
      required: [accepted, expired, rejected, rejects, unmovable, complete]
      properties:
        accepted: {$ref: "#/components/schemas/Tally"}
        expired: {$ref: "#/components/schemas/Tally"}
        rejected: {$ref: "#/components/schemas/Tally"}
        rejects: {$ref: "#/components/schemas/Rejects"}
        unmovable: {type: array, items: {$ref: "#/components/schemas/Unmovable"}}
        complete:
          type: array
          description: The features that got completeness marks.
          items: {type: string}

    Rejects:
      type: array
      description: At most 1,000 are listed.
      items: {$ref: "#/components/schemas/Reject"}

    Reject:
      type: object
      required: [position, line, code, detail]
      properties:
        position: {type: integer, format: int64, description: "The entry's number, from 1."}
        line: {type: integer, format: int64}
        code: {type: string, description: As a problem has it.}
        detail: {type: string}
        field: {type: string}

    Unmovable:
      type: object
      description: State that the export does not carry.
      required: [feature, reason]
      properties:
        feature: {type: string}
        reason: {type: string}

    Purge:
      type: object
      description: Either `subject` or `all`.
      properties:
        subject: {type: string, examples: ["card:1234"]}
        features:
          type: array
          description: Only the features that have, or ever had, these names.
          items: {type: string}
        all: {type: boolean}

    Erasure:
      type: object
      required: [verified, auditId, backends]
      properties:
        verified: {type: boolean}
        auditId: {type: integer, format: int64}
        subjectHash: {type: string, description: Stands for the subject in the audit log.}
        hashesExpireBy:
          type: string
          format: date-time
          description: >-
            By when the subject's hash has expired from other subjects' distinct sets and `per`
            cells. Absent if no feature keeps such hashes.
        backends:
          type: object
          additionalProperties: {$ref: "#/components/schemas/Erased"}

    Erased:
      type: object
      required: [erased]
      properties:
        erased: {type: integer, format: int64, description: "Items, in the backend's own unit."}

    AuditPage:
      type: object
      required: [entries]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next:
          type: string
          description: The next page's cursor. A page that has it may be short, or even empty.

    AuditAction:
      type: string
      enum: [features, import, seed, export, purge]

    AuditEntry:
      type: object
      required: [id, at, action, outcome, details]
      properties:
        id: {type: integer, format: int64, description: "From 1, without gaps."}
        at: {type: string, format: date-time}
        action: {$ref: "#/components/schemas/AuditAction"}
        key:
          type: string
          description: The name of the caller's key. Absent for what a server did by itself.
        outcome: {type: string, enum: [STARTED, SUCCEEDED, FAILED]}
        finishedAt: {type: string, format: date-time}
        failure: {type: string}
        details: {type: object, description: The operation's options and results.}

    Capabilities:
      type: object
      required: [backends]
      properties:
        backends:
          type: object
          description: By the backend's name.
          additionalProperties:
            type: object
            description: An open list. An absent name means unsupported, and a flag's value is 1.
            additionalProperties: {type: integer, format: int64}

    FeatureSet:
      type: object
      required: [features]
      properties:
        version: {$ref: "#/components/schemas/Version"}
        features:
          type: array
          items: {$ref: "#/components/schemas/Feature"}

    Feature:
      type: object
      required: [name, subject, aggregation, windowType, windows, backend]
      properties:
        name: {type: string}
        subject: {type: string}
        from: {type: string}
        per:
          type: array
          items: {type: string}
        where:
          type: object
          additionalProperties:
            type: array
            items: {type: string}
        aggregation: {type: string, enum: [count, sum, distinct]}
        dimension: {type: string}
        windowType: {type: string, enum: [sliding, tumbling]}
        windows:
          type: array
          items: {type: string}
        bucket: {type: string}
        timezone: {type: string}
        distinctThreshold: {type: integer, format: int64}
        backend: {type: string}

    Name:
      type: string
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$"

    Serial:
      type: string
      pattern: "^[0-9]{1,19}$"
      description: A version's number or a fencing token.

    VersionOrNone:
      type: [string, "null"]
      description: A version's number as text, or null for none.

    Policy:
      type: object
      description: It never changes. All but `snapshots` need `snapshots` to be true.
      properties:
        snapshots: {type: boolean}
        missingSnapshot:
          type: string
          enum: [ALLOW_GAP, REQUIRE_CURRENT]
          description: By default, `ALLOW_GAP`.
        writerDuringSnapshot:
          type: string
          enum: [BLOCK_WRITER, INVALIDATE_SNAPSHOT]
          description: By default, `BLOCK_WRITER`. The other needs `ALLOW_GAP`.
        components:
          type: array
          description: What every snapshot must contain.
          items: {type: string}
        participants:
          type: array
          description: Names from the server's configuration.
          items: {type: string}

    Resources:
      type: object
      required: [resources, next]
      properties:
        resources:
          type: array
          items: {$ref: "#/components/schemas/Resource"}
        next: {type: [string, "null"]}

    Resource:
      type: object
      required: [name, policy, activeVersion, recoveryRequired, snapshotRequired, sessions, asOf]
      properties:
        name: {type: string}
        policy: {$ref: "#/components/schemas/Policy"}
        activeVersion: {$ref: "#/components/schemas/VersionOrNone"}
        recoveryRequired: {type: boolean}
        uncertainVersion: {$ref: "#/components/schemas/VersionOrNone"}
        latestSnapshot: {$ref: "#/components/schemas/VersionOrNone"}
        snapshotRequired:
          type: boolean
          description: No write is admitted until the active version has a snapshot.
        sessions:
          type: array
          description: The open ones, oldest first.
          items: {$ref: "#/components/schemas/Session"}
        asOf: {type: string, format: date-time}

    Begin:
      type: object
      additionalProperties: false
      required: [owner, leaseSeconds]
      properties:
        owner: {type: string, description: "Who asks, for people to read.", examples: [etl]}
        leaseSeconds: {type: integer, minimum: 1, examples: [30]}
        baseVersion:
          type: [string, "null"]
          pattern: "^[0-9]{1,19}$"
          description: >-
            The active version, or null for none. A write must give it, and a snapshot may.

    Renewal:
      type: object
      additionalProperties: false
      required: [leaseSeconds]
      properties:
        leaseSeconds: {type: integer, minimum: 1, examples: [30]}

    Resolving:
      type: object
      additionalProperties: false
      required: [resolution]
      properties:
        resolution: {$ref: "#/components/schemas/Resolution"}

    Resolution: {type: string, enum: [RESTORE_PREVIOUS, ACCEPT_WRITE]}

    SessionKind: {type: string, enum: [WRITE, READ, SNAPSHOT, RECOVERY]}

    SessionState:
      type: string
      enum: [OPEN, COMPLETED, ABORTED, EXPIRED, INVALIDATED, UNCERTAIN]

    Session:
      type: object
      required: [sessionId, kind, owner, state, version, startedAt, expiresAt]
      properties:
        sessionId: {type: string}
        fencingToken: {type: string, description: Only in the reply to a begin.}
        kind: {$ref: "#/components/schemas/SessionKind"}
        owner: {type: string}
        state: {$ref: "#/components/schemas/SessionState"}
        version: {$ref: "#/components/schemas/Integer"}
        startedAt: {type: string, format: date-time}
        expiresAt: {type: string, format: date-time}
        endedAt: {type: string, format: date-time}
        resolution: {$ref: "#/components/schemas/Resolution"}
        components:
          type: array
          items: {$ref: "#/components/schemas/Component"}
        blocks:
          type: array
          description: What cannot begin while it is open. Only in a resource's `sessions`.
          items: {$ref: "#/components/schemas/SessionKind"}

    Holder:
      type: object
      required: [sessionId, kind, owner, expiresAt]
      properties:
        sessionId: {type: string}
        kind: {$ref: "#/components/schemas/SessionKind"}
        owner: {type: string}
        expiresAt: {type: string, format: date-time}

    Component:
      type: object
      required: [name, length, sha256, contentType, contentEncoding]
      properties:
        name: {type: string}
        length: {$ref: "#/components/schemas/Integer"}
        sha256: {type: string}
        contentType: {type: string}
        contentEncoding: {type: [string, "null"]}

    Snapshot:
      type: object
      required: [version, activeVersion, stale, recoveryRequired, publishedAt, components]
      properties:
        version: {$ref: "#/components/schemas/Integer"}
        activeVersion: {$ref: "#/components/schemas/Integer"}
        stale: {type: boolean, description: It is older than the active version.}
        recoveryRequired: {type: boolean}
        publishedAt: {type: string, format: date-time}
        components:
          type: array
          items: {$ref: "#/components/schemas/Component"}

    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ALIVE]}

    Readiness:
      type: object
      required: [status, reasons]
      properties:
        status: {type: string, enum: [READY, DEGRADED]}
        reasons:
          type: array
          items: {type: string}
