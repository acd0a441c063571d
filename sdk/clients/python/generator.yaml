generatorName: python
packageName: velocity_client
globalProperties: {apiTests: false, modelTests: false}
additionalProperties:
  # A later server may add a code.
  enumUnknownDefaultCase: true
