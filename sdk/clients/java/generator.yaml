generatorName: java
library: native
invokerPackage: velocity.client
apiPackage: velocity.client.api
modelPackage: velocity.client.model
globalProperties: {apiTests: false, modelTests: false}
additionalProperties:
  useJakartaEe: true
  # A resource's first write has to send `baseVersion: null`.
  openApiNullable: true
  hideGenerationTimestamp: true
  # Otherwise every event is sent with `only: []`, which counts nothing.
  containerDefaultToNull: true
  # A later server may add a code.
  enumUnknownDefaultCase: true
