"""An agent's own notes and conversations, as plain files."""

from greplore.memory.kinds import Kind
from greplore.memory.memory import Memory
from greplore.memory.record import Record, Turn
from greplore.memory.results import (
    Brief,
    Event,
    Imported,
    MemoryPassage,
    NotePair,
    Records,
    Remembered,
    Timeline,
)

__all__ = [
    "Brief",
    "Event",
    "Imported",
    "Kind",
    "Memory",
    "MemoryPassage",
    "NotePair",
    "Record",
    "Records",
    "Remembered",
    "Timeline",
    "Turn",
]
