"""The embedded back end: segments, indexing, merging and the cache."""
