"""The merge policy: which segments to write anew, so that they stay few and mostly current."""

import math
from collections import defaultdict
from collections.abc import Mapping

from greplore.index.segment import Segment

# A segment is rebuilt once this share of its text is outdated.
_MAX_OUTDATED_SHARE = 0.25
# Every query visits every segment, so small ones are merged once this many are of about one size.
_MERGE_COUNT = 8
_MERGE_BELOW_BYTES = 8_000_000
# Writing a file anew costs about as much as this much text, so many tiny files are not small.
_REWRITING_BYTES_PER_FILE = 3000
# So that empty files count too.
_FILE_BYTES = 100


def segments_to_merge(live: Mapping[Segment, bytearray]) -> list[Segment]:
    """`live` says, for each extent of each segment, whether it is still needed."""
    outdated = []
    tiers = defaultdict(list)
    for segment, is_live in live.items():
        if 0 in is_live and _outdated_share(segment, is_live) > _MAX_OUTDATED_SHARE:
            outdated.append(segment)
        elif segment.size + _REWRITING_BYTES_PER_FILE * len(is_live) < _MERGE_BELOW_BYTES:
            tiers[int(math.log(segment.size, _MERGE_COUNT))].append(segment)
    small = [each for tier in tiers.values() if len(tier) >= _MERGE_COUNT for each in tier]
    return outdated + small


def _outdated_share(segment: Segment, is_live: bytearray) -> float:
    outdated, extent = 0, -1
    while (extent := is_live.find(0, extent + 1)) >= 0:
        outdated += segment.sizes[extent] + _FILE_BYTES
    return outdated / (segment.text_size + _FILE_BYTES * len(is_live))
