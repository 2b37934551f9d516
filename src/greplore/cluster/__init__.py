"""The OpenSearch back end. `sync` writes a corpus into a cluster, and `backend` reads it.

An *extent* is a file, one message of a mailbox, or a piece of a large file. It has a number that
is never used again, and it never changes. It is stored as *pages* of its text, *windows* of about
two paragraphs to search, and one document with the count of each of its terms.

The *catalog* lists each file's extents. A reader holds a copy, and names in every search the
extents that it may see. So a file changes all at once, and a scope hides what it leaves out.
"""
