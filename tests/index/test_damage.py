"""No odd text and no damaged segment crashes the core, or changes a result in silence."""

from array import array

import pytest
from fuzzing import EDGE_VALUES, SegmentFuzzer, fuzz_fold, fuzz_indexer

from greplore import Corpus
from greplore.index.checksums import PAGE_SIZE, page_checksums


def test_any_text_folds_with_a_sound_map():
    for seed in range(200):
        fuzz_fold(seed)


@pytest.mark.parametrize("seed", range(25))
def test_any_text_is_indexed_and_counted_rightly(seed):
    fuzz_indexer(seed)


def test_damage_to_a_segment_changes_no_result(root):
    fuzzer = SegmentFuzzer(root, words=400)
    for seed in range(6):
        fuzzer.damage(seed)


def test_a_segment_that_is_wrong_under_right_checksums_cannot_crash_the_process(root):
    fuzzer = SegmentFuzzer(root, words=400)
    for seed in range(25):
        fuzzer.forge(seed)
    for section in ("first_blocks", "block_starts", "block_extents", "ranges", "pages"):
        fuzzer.blank(section)  # offsets that run backwards once made a scan endless
    for keep in range(4, 40, 8):  # and a range past its text's end did so for a regex
        fuzzer.blank("ranges", keep, byte=1)
    fuzzer.blank("first_blocks", 4, byte=0x7F)  # which asked for 20 GB
    fuzzer.damage(0)  # and the core still works


@pytest.mark.large
def test_one_flipped_bit_in_a_large_segment_is_noticed_when_it_is_read(
    make_corpus, root, cache_dir
):
    make_corpus({"a.txt": "the lamp is lit. " * 70_000 + "a rare wick"}).warm()
    [segment] = cache_dir.rglob("*.segment")
    data = bytearray(segment.read_bytes())
    assert len(data) > 256 * PAGE_SIZE  # so it is not checked whole when it is opened
    data[data.index(b"a rare wick") + 3] ^= 2
    segment.write_bytes(data)
    result = Corpus(root).search("a rare wick", mode="phrase")
    assert (result.total_matches, result.complete) == (1, True)
    assert not segment.exists()


def test_no_common_value_passes_for_another():
    pages = [array("i", [7, value, *[0] * 1022]) for value in EDGE_VALUES]
    assert len({page_checksums(page)[0] for page in pages}) == len(pages)


def test_a_query_that_would_fold_otherwise_a_second_time(make_corpus):
    result = make_corpus({"a.txt": "株式会社"}).search("\u337fか\u200d\uff9e")
    assert [passage.path for passage in result.passages] == ["a.txt"]
