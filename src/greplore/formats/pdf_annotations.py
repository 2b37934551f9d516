"""What was added to a PDF page after it was printed: filled form fields, notes and files."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from greplore.formats.pdf_glyphs import Box
from greplore.text.lines import with_lf


@dataclass(slots=True)
class Annotations:
    """`fields` are the values of a form with their places."""

    fields: list[tuple[str, Box]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_files: bool = False


def read_annotations(raw: Any, form: Any, page: Any) -> Annotations:
    """`raw` is the module of PDFium's functions, and `form` its handle of the form, if any."""
    found = Annotations()
    for annotation in _visible(raw, page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            if value := " ".join(_field_value(raw, form, annotation).split()):
                found.fields.append((value, (box.left, box.right, box.top, box.bottom)))
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            note = _string(raw, raw.FPDFAnnot_GetStringValue, annotation, b"Contents").strip()
            found.notes += [with_lf(note)] * bool(note)
            found.has_files |= kind == raw.FPDF_ANNOT_FILEATTACHMENT
    return found


def _visible(raw: Any, page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                yield annotation
            raw.FPDFPage_CloseAnnot(annotation)


def _field_value(raw: Any, form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    state = _string(raw, raw.FPDFAnnot_GetStringValue, widget, b"AS")
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (
        kind < 0 and state
    ):
        return "☐" if state in ("", "Off") else "☒"
    if kind < 0:  # Merging files often loses the form, and keeps its fields.
        return _string(raw, raw.FPDFAnnot_GetStringValue, widget, b"V")
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]:
            return ", ".join(
                _string(raw, raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen
            )
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or (
        raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return ""
    return _string(raw, raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(raw: Any, function: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's size at the first call, and fills a buffer at the second."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
