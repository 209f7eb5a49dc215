"""The user's own files: finding, reading, indexing and searching them."""
