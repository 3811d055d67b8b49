"""An index in a file. docs/saved-indexes.md describes the format."""
