"""Build the binary Office files for tests: an OLE container, and .doc, .ppt and .msg in it."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def container(tree):
    """`tree` maps names to bytes or to further trees. A stream under 4,096 bytes is a small one."""
    large, small, fat, small_fat = bytearray(), bytearray(), [], []

    def place(data, area, table, unit):
        first, count = len(table), -(-len(data) // unit)
        area += data.ljust(count * unit, b"\0")
        table += [*range(first + 1, first + count), END][:count]
        return first if data else END

    entries = [["Root Entry", 5, FREE, FREE, 0, 0]]  # name, kind, sibling, child, start, size

    def add(parent, children):
        for name, content in children.items():
            entry = [name, 1, parent[3], FREE, 0, 0]
            parent[3] = len(entries)
            entries.append(entry)
            if isinstance(content, dict):
                add(entry, content)
            else:
                where = (small, small_fat, 64) if len(content) < 4096 else (large, fat, 512)
                entry[1], entry[4], entry[5] = 2, place(content, *where), len(content)

    add(entries[0], tree)
    entries[0][4:] = place(bytes(small), large, fat, 512), len(small)
    small_start = place(struct.pack(f"<{len(small_fat)}I", *small_fat), large, fat, 512)
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", n.encode("utf-16-le"), 2 * len(n) + 2, kind, 1, FREE, *rest)
        for n, kind, *rest in entries
    )
    start = place(directory, large, fat, 512)
    own = list(range(len(fat), len(fat) + len(fat) // 127 + 1))
    fat += [0xFFFFFFFD] * len(own)
    header = struct.pack(
        "<8s16x5H6x9I109I",
        *(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 3, 0xFFFE, 9, 6, 0, len(own), start, 0, 4096),
        *(small_start, -(-len(small_fat) // 128), END, 0, *own, *[FREE] * (109 - len(own))),
    )
    return header + large + struct.pack(f"<{len(fat)}I", *fat).ljust(512 * len(own), b"\xff")


def doc(runs, footnote=""):
    """Each run is its text and its character properties. Font 1 is Symbol."""
    runs = [*runs, (footnote, b"")]
    texts = [text.encode("utf-16-le") for text, _ in runs]
    edges = [2048 + sum(map(len, texts[:n])) for n in range(len(runs) + 1)]
    page, at = bytearray(512), 510
    struct.pack_into(f"<{len(edges)}I", page, 0, *edges)
    for number, (_, properties) in enumerate(runs):
        at = (at - 1 - len(properties)) // 2 * 2
        page[at : at + 1 + len(properties)] = bytes([len(properties)]) + properties
        page[4 * len(edges) + number] = at // 2
    page[511] = len(runs)
    length = (edges[-1] - 2048) // 2
    fonts = (bytes(39) + f"{name}\0".encode("utf-16-le") for name in ("Times", "Symbol"))
    tables = {
        12: struct.pack("<3I", 2048, edges[-1], 3),
        15: bytes(4) + b"".join(bytes([len(font)]) + font for font in fonts),
        33: struct.pack("<B3I2xI2x", 2, 16, 0, length, 2048),
    }
    header = bytearray(1536)
    struct.pack_into("<HH", header, 0, 0xA5EC, 0xC1)
    struct.pack_into("<II", header, 76, length - len(texts[-1]) // 2, len(texts[-1]) // 2)
    table = b""
    for index, content in tables.items():
        struct.pack_into("<II", header, 154 + 8 * index, len(table), len(content))
        table += content
    return container({"WordDocument": bytes(header + page) + b"".join(texts), "0Table": table})


def ppt(slides):
    """Each slide is a title and a body. They are stored in the reverse of the order shown."""

    def record(kind, content, flags=0):
        return struct.pack("<HHI", flags, kind, len(content)) + content

    def text(role, words):
        return record(0xF9F, struct.pack("<I", role)) + record(0xFA0, words.encode("utf-16-le"))

    listed = b"".join(
        record(0x3F3, struct.pack("<5I", n + 2, 0, 1, 256 + n, 0)) + text(0, title)
        for n, (title, _) in enumerate(slides)
    )
    stream, places = record(0x3E8, record(0xFF0, listed, 15), 15), []
    for _, body in reversed(slides):
        places.insert(0, len(stream))
        stream += record(0x3EE, record(0xF00D, text(1, body), 15), 15)
    numbers = [(len(places) + 1) << 20 | 1, 0, *places]
    directory = record(0x1772, struct.pack(f"<{len(numbers)}I", *numbers))
    edit = record(0xFF5, struct.pack("<7I", 0, 0, 0, len(stream), 1, 0, 0))
    user = bytes(16) + struct.pack("<I", len(stream + directory))
    return container({"PowerPoint Document": stream + directory + edit, "Current User": user})


def msg(subject, body, attachments=()):
    def texts(values):
        return {f"__substg1.0_{key:04X}001F": v.encode("utf-16-le") for key, v in values.items()}

    sent = struct.pack("<HHIQ", 0x40, 0x39, 0, 133_854_696_000_000_000)  # 2025-03-03 10:00
    tree = texts({0x37: subject, 0x1000: body, 0xC1A: "Ruiz, Ana", 0xC1F: "ana@example.org"})
    tree["__properties_version1.0"] = bytes(32) + sent
    for number, (name, data) in enumerate(attachments):
        file = {**texts({0x3707: name}), "__substg1.0_37010102": data}
        tree[f"__attach_version1.0_#{number:08X}"] = file
    return container(tree)
