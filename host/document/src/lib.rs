//! Reads YAML and JSON documents, and reports each mistake with its place.
