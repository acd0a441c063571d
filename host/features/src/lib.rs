//! Feature definitions: the file format, windows and validation.
