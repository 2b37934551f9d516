"""Tell a file that holds text from one that does not."""

from greplore.text.decode import BYTE_ORDER_MARKS, CONTROL_BYTES, HEAD_BYTES, wide_codec

_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x7fELF", b"\x1f\x8b")
# Pictures, fonts and films that most checkouts hold. Text could open so, but not with controls too.
_MEDIA_SIGNATURES = (b"GIF8", b"RIFF", b"wOFF", b"wOF2", b"\0\0\1\0", b"\x1aE\xdf\xa3")


def is_binary(data: bytes, declared: str | None = None) -> bool:
    """Judge a file by its first HEAD_BYTES. `declared` is as for `detect_encoding`."""
    head = data[:HEAD_BYTES]
    if head.startswith(_BINARY_SIGNATURES):
        return True
    if declared:
        head = head.decode(declared, "replace").encode("utf-8", "replace")
    # One stray control byte, or the zeros that a crash leaves after a log, is still text.
    body = head.strip(b"\0") if head.count(b"\0") < len(head) - 64 else head
    controls = len(body) - len(body.translate(None, CONTROL_BYTES))
    if controls <= 1 + len(body) // 100 or head.startswith((*BYTE_ORDER_MARKS,)):
        return False
    return head.startswith(_MEDIA_SIGNATURES) or not wide_codec(head)
