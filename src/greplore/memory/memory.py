"""`Memory`, the front door to an agent's notes."""

from greplore.memory.reading import MemoryReader
from greplore.memory.writing import MemoryWriter


class Memory(MemoryReader, MemoryWriter):
    """Notes and conversations in a folder of Markdown files.

    Threads may share one, and processes may share the folder.

    Args:
        folder: Where the files are kept. It is made if it is not there.
        semantic: Fuse recall with embeddings from the default model.
        embedder: The embedding model, by name or as an object. Implies `semantic`.
        reranker: A cross-encoder that reorders the best results.
        kinds: More kinds of memory, or other weights for the built-in ones.
        events: Let `recall` and `grep` use the dates that texts mention.
        cache: Keep the index and the vectors on disk between runs.
        progress: Is told how much of a long reading is done, and of how much.
        scope: Pin the scope: all that is written gets it, and no other can be read or changed.
        author: Pin the author of all that is written.
    """
