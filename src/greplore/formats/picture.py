"""Pictures, read by OCR. A TIFF may have several pages."""

from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.extracted import Extracted, Refusal


def extract(data: bytes, context: Context) -> Extracted:
    pages = context.recognise(data).removesuffix("\f").split("\f")
    builder = TextBuilder()
    for page in pages:
        if len(pages) > 1:
            builder.start_page()
        builder.add(page, ocr=True)
    if not builder.length:
        raise Refusal("a picture in which OCR found no text")
    return builder.finish()
