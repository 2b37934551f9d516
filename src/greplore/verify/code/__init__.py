"""Check the code that an answer attributes to a source."""
