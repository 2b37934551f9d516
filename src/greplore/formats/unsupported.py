"""Name the binary files that hold documents which cannot be read, with the next step."""

from greplore.formats.registry import PICTURE_EXTENSIONS

_KINDS = {
    ".pages": ("an Apple Pages document", "export it as .docx or PDF"),
    ".numbers": ("an Apple Numbers spreadsheet", "export it as .xlsx"),
    ".key": ("an Apple Keynote presentation", "export it as .pptx or PDF"),
    ".xlsb": ("a binary Excel workbook", "save it as .xlsx"),
    ".dot .wbk": ("a Word 97 template or backup", "save it as .docx"),
    ".pot": ("a PowerPoint 97 template", "save it as .pptx"),
    ".one .onepkg": ("a OneNote notebook", "export it as .docx or PDF"),
    ".pub": ("a Publisher document", "export it as PDF"),
    ".vsd .vsdx": ("a Visio drawing", "export it as PDF"),
    ".mpp": ("a Microsoft Project plan", "export it as .xlsx or PDF"),
    ".xps .oxps": ("an XPS document", "print it to PDF"),
    ".wpd .wp5 .wp6": ("a WordPerfect document", "save it as .docx with LibreOffice"),
    ".wps .wri .sxw .sdw .lwp": ("an old word processor's document", "convert it with LibreOffice"),
    ".hwp .hwpx": ("a Hangul document", "export it as .docx or PDF"),
    ".pst .ost .olm": ("an Outlook mailbox", "export it as mbox, as readpst does"),
    ".mobi .azw .azw3 .kfx": ("a Kindle book", "convert it to EPUB"),
    ".djvu .djv": ("a DjVu document", 'add --extractor ".djvu=djvutxt {}"'),
    ".chm": ("a compiled help file", "unpack its pages, as 7-Zip does"),
    ".mdb .accdb .sqlite .sqlite3 .dbf .parquet": ("a database", "export its tables as CSV"),
    ".7z .rar .cab .zst": ("an archive", "unpack it, or pack it as ZIP"),
    ".tar .tgz": ("a tar archive", "unpack it, or search it as tar://::FILE"),
    ".heic .heif .avif": ("a picture", "save it as PNG and add --ocr"),
    ".p7m .gpg .pgp": ("a signed or encrypted message", "save its content from a mail program"),
}
_BY_EXTENSION = {extension: kind for names, kind in _KINDS.items() for extension in names.split()}
_BY_SIGNATURE = {
    b"%PDF-": ("a PDF under another name", "give it the extension .pdf"),
    b"\x78\x9f\x3e\x22": ("an Outlook attachment (TNEF)", "save its files from Outlook"),
}


def why_binary(path: str, head: bytes) -> str:
    """The reason to skip a file that is not text and has no extractor."""
    extension = path[path.rfind(".") :].lower()
    if extension in PICTURE_EXTENSIONS:
        return "binary: a picture; --ocr reads its text"
    signed = (kind for signature, kind in _BY_SIGNATURE.items() if head.startswith(signature))
    if kind := next(signed, None) or _BY_EXTENSION.get(extension):
        return f"unsupported format: {kind[0]}; {kind[1]}"
    return "binary"
