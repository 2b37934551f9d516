"""GNU grep's patterns, lines and word edges, which differ from those of search.

`syntax` parses a pattern, `matcher` finds the lines that hold it, `selection` adds their context,
and `inputs` reads files and folders as UTF-8.
"""
