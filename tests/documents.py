"""Build PDF, Word and EPUB files for tests, and read them as the cache does."""

import io
import zipfile

from reportlab.pdfgen.canvas import Canvas

from greplore.formats import DEFAULT_OPTIONS, extract_all
from greplore.formats.builtin import extract_file

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def extracted(name, content):
    [(_, result)] = extract_all([(name, content.encode() if isinstance(content, str) else content)])
    return result


def extracted_here(name, content, options=DEFAULT_OPTIONS):
    """Without a worker process, which is quicker. Raises Refusal."""
    data = content.encode() if isinstance(content, str) else content
    return extract_file(name, io.BytesIO(data), options)


def flat(text):
    return " ".join(text.split())


def pdf(*pages, turn=0, **options):
    """Each page is a list of (x, y, text) or (x, y, text, size), in the order of drawing."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(800, 800), **options)
    for page in pages:
        canvas.translate(400, 400)
        canvas.rotate(turn)
        canvas.translate(-400, -400)
        if page == "picture":
            from PIL import Image

            canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 800, 800)
        else:
            for x, y, text, *size in page:
                canvas.setFont("Helvetica", *size or [10])
                canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def column(lines, x=72, y=700):
    return [(x, y - 12 * number, line) for number, line in enumerate(lines)]


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, **parts):
    files = {"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"}
    files |= {
        f"word/{name}.xml": f"<w:{name} {WORD}>{xml}</w:{name}>" for name, xml in parts.items()
    }
    return zipped(files)


def epub(chapters, spine, extra=()):
    items = "".join(f'<item id="{name}" href="{name.replace(" ", "%20")}"/>' for name in chapters)
    order = "".join(f'<itemref idref="{name}"/>' for name in spine)
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="o/a.opf"/></container>',
            "o/a.opf": f"<package><manifest>{items}</manifest><spine>{order}</spine></package>",
            **{f"o/{name}": text for name, text in chapters.items()},
            **dict(extra),
        }
    )


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
