"""Number the words of folded text without making a Python string of each."""

import numpy as np

from greplore.text.chars import Array

_SLOT_BITS = 17
_KEY_CHARS = 16
_KEEP_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
# For fewer words, the array calls cost more than they save.
_FEW_WORDS = 100


class Vocabulary:
    """A short ASCII word is two 64-bit keys. A table answers for the keys that it has seen, and
    a dictionary for all other words: about a sixth of the time that the dictionary takes alone.
    """

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._slots = np.zeros((1 << _SLOT_BITS, 4), np.uint64)  # two keys, a number, padding

    def number(self, words: list[str]) -> Array:
        numbers = self.numbers
        return np.array([numbers.setdefault(word, len(numbers)) for word in words], np.uint32)

    def number_spans(self, text: str, starts: Array, ends: Array) -> Array:
        if len(starts) < _FEW_WORDS:
            return self.number(_slices(text, starts, ends))
        narrow = text.encode("ascii", "replace") + bytes(_KEY_CHARS)
        eights = np.ndarray((len(narrow) - 7,), "<u8", narrow, strides=(1,))
        lengths = ends - starts
        low = eights[starts] & _KEEP_BYTES.take(lengths, mode="clip")
        high = eights[starts + 8] & _KEEP_BYTES.take(lengths - 8, mode="clip")
        slots = ((low + high * _MIXERS[1]) * _MIXERS[0] >> np.uint64(64 - _SLOT_BITS)).view(
            np.int64
        )
        rows = self._slots.take(slots, axis=0)
        numbers: Array = rows[:, 2].astype(np.uint32)
        unseen = ((rows[:, 0] != low) | (rows[:, 1] != high)).nonzero()[0]
        words = _slices(text, starts[unseen], ends[unseen])
        numbers[unseen] = self.number(words)
        # The keys of other words are not theirs alone, so they never enter the table.
        keep = unseen[np.fromiter(map(str.isascii, words), bool, len(words))]
        keep = keep[lengths[keep] < _KEY_CHARS]
        rows = np.stack([low[keep], high[keep], numbers[keep], low[keep]], axis=1)
        self._slots.view("V32")[slots[keep]] = rows.view("V32")
        return numbers


def _slices(text: str, starts: Array, ends: Array) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
