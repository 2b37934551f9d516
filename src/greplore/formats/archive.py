"""ZIP: each member under its name, read as a file of that name would be."""

import io
import re
import zipfile
import zlib
from functools import partial

from greplore.formats.builder import TextBuilder
from greplore.formats.context import OUT_OF_TIME, Context
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal, brief
from greplore.text.decode import detect_encoding

_ENCRYPTED_FLAG, _UTF8_FLAG = 1, 0x800
# zipfile unpacks bzip2 and LZMA a whole block at a time, so they could pass any limit on size.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def extract(data: bytes, context: Context) -> Extracted:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise Refusal("damaged: cut short, or not a ZIP archive") from error
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if members and all(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise Refusal(ENCRYPTED)
    builder = TextBuilder()
    for name, member in zip(_names(members), members, strict=True):
        folders = name.split("/")
        if "__MACOSX" in folders or folders[-1] == ".DS_Store":
            continue  # the Finder's own records
        if context.seconds_left <= 0:
            builder.omit(f"{brief(name)} and the members after it: {OUT_OF_TIME}")
            break
        if hidden := [part for part in folders if part.startswith(".") and part.strip(".")]:
            builder.omit(f"{brief(name[: name.index(hidden[0])] + hidden[0])}: hidden")
        else:
            load = partial(_unpack, archive, member, context)
            context.add_file(builder, name, load, is_member=True)
    return builder.finish()


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in the local code page, and zipfile reads them all as code page 437."""
    raw = {
        m: m.filename.encode("cp437", "replace") for m in members if not m.flag_bits & _UTF8_FLAG
    }
    listing = b"\n".join(raw.values()) + b"\n"
    encoding = detect_encoding(listing)
    # Latin names have no such runs, so there even an unsure guess is better than code page 437.
    is_better = not encoding.unsure or re.search(rb"[\x80-\xff]{4}", listing)
    names = (encoding.decode(raw[m]) if m in raw and is_better else m.filename for m in members)
    return [name.replace("\\", "/") for name in names]


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, context: Context) -> bytes:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise Refusal(ENCRYPTED)
    if member.compress_type not in _BOUNDED_METHODS:
        raise Refusal("packed by a method other than Deflate: unpack it")
    context.budget.spend(member.file_size)
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # A member may hold more than it declares.
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise Refusal(f"damaged: {brief(str(error))}") from error
