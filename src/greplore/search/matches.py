"""The order in which the matches of an exact mode are shown."""

import heapq
from collections.abc import Callable, Iterator
from itertools import filterfalse

from greplore.backend import FileMatches, Matches, Spot, View


def spread_over_files(
    view: View, matches: Matches, is_shown: Callable[[Spot], bool] = lambda spot: False
) -> Iterator[Spot]:
    """Best first. Each passage from a file lowers the score of its next."""
    files = matches.files()
    heap: list[tuple[float, FileMatches, int, Iterator[Spot] | None, Spot | None]] = []

    def enqueue_file() -> None:
        if file := next(files, None):
            heapq.heappush(heap, (-file.score, file, 0, None, None))

    # A file waits under the best score it can have, and is read only when its turn comes.
    enqueue_file()
    while heap:
        bound, file, shown, rest, spot = heapq.heappop(heap)
        if rest is None:
            rest = matches.locate(view.document(file.path))
            enqueue_file()
        if spot is None or is_shown(spot):
            spot = next(filterfalse(is_shown, rest), None)
            if spot is None:
                continue
        score = min(-bound, file.weight * spot.score / (shown + 1))
        if score < -bound - 1e-9:
            heapq.heappush(heap, (-score, file, shown, rest, spot))
            continue
        best = file.weight * spot.score
        parts = ("matches", best), ("same file", score - best)
        yield Spot(spot.document, spot.start, spot.end, score, spot.in_markup, parts)
        heapq.heappush(heap, (-score * (shown + 1) / (shown + 2), file, shown + 1, rest, None))
