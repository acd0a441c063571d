# The generator's Python labels an upload as JSON wherever that is allowed, and then fails to
# encode its bytes. These take the document's first type, and send any bytes as they are.
s/if re.search('json', content_type, re.IGNORECASE):/if content_type == content_types[0]:/
s/if is_json or is_structured_yaml:/if (is_json or is_structured_yaml) and not isinstance(body, bytes):/
