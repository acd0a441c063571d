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
          description: One of the last 64 versions that this replica has held since it started.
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

  requestBodies:
    Event:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Event"}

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
        An RFC 9457 problem. With 409, 429, 503 or 504 it carries `features` or `results`, which
        say what was written, unless the request never reached the engine.
      headers:
        Retry-After:
          description: Seconds, with `OVERLOADED`.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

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
          enum:
            - VALIDATION
            - UNAUTHENTICATED
            - FORBIDDEN
            - NOT_FOUND
            - UNKNOWN_NAMESPACE
            - UNKNOWN_VERSION
            - METHOD_NOT_ALLOWED
            - IDEMPOTENCY_CONFLICT
            - TOO_LARGE
            - UNSUPPORTED_WINDOW
            - UNKNOWN_FEATURE
            - MIXED_BACKENDS
            - OVERLOADED
            - UNAVAILABLE
            - DEADLINE_EXCEEDED
        detail: {type: string}
        field:
          type: string
          description: The field, header or parameter at fault.
          examples: [dimensions.ip]
        version: {$ref: "#/components/schemas/Version"}
        features: {$ref: "#/components/schemas/FeatureResults"}
        results:
          type: array
          items: {$ref: "#/components/schemas/Result"}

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
