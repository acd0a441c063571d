# For a binary body, the generator's Java sends the file's path as JSON. This streams the file.
/writeValueAsBytes(body);/{
  N
  s/.*\n//
  s/ofByteArray(localVarPostBody)/ofFile(body.toPath())/
  s/HttpRequest.BodyPublishers/body == null ? &.noBody() : &/
}
