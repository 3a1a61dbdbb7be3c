"""A page's text as a reader sees it. Hidden text is no part of the paper, and may be meant for a chat model."""

import re
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import pymupdf
from pymupdf import mupdf

from sciread.readers.papers.pdf.lines import PdfLine, PdfSpan
from sciread.readers.papers.pdf.spans import shown_lines

_EVERYTHING = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_PRESERVE_IMAGES | pymupdf.TEXT_COLLECT_VECTORS
_EVERYWHERE = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE)
_TEXT_BLOCK, _IMAGE_BLOCK = 0, 1
_PALE = re.compile(r"color: #(?:[ef][0-9a-f]){3}")
"""In PyMuPDF's description of a shape."""
_MIN_CONTRAST = 28
"""By how much, of 255, ink must differ from its ground in red, green or blue to be seen."""
_MIN_CHARACTER_POINTS = 1.3
"""The mean width of a character at about three points."""
_MIN_CHECKED_CHARS = 20
"""Dark text that is shorter is taken as seen: figures have hundreds of labels."""
_MAX_RENDERED_PIXELS = 1200
"""The longest side of a span's picture."""


class PageText(NamedTuple):
    """What a page shows, and what it hides."""

    lines: list[PdfLine]
    hidden: list[str]
    """The hidden text of each line that has any."""


class _Drawn(NamedTuple):
    """A block of text, an image or a shape, as PyMuPDF lists them in the order of drawing."""

    x0: float
    y0: float
    x1: float
    y1: float
    text: str
    order: int
    kind: int

    def overlaps(self, other: "_Drawn") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1

    def holds(self, span: PdfSpan) -> bool:
        """Whether it spans the middle of a span."""
        x0, y0, x1, y1 = span["bbox"]
        return bool(self.y0 < (y0 + y1) / 2 < self.y1 and self.x0 < (x0 + x1) / 2 < self.x1)


def read_page(page: Any) -> PageText:
    """The upright lines of a page, without hidden spans and without the comments that were typed onto it.

    Turned text is a stamp, a watermark or part of a figure. A scan keeps its invisible layer of OCR.
    The page is changed, in memory only.
    """
    for xref, kind, _ in page.annot_xrefs():
        if kind == pymupdf.PDF_ANNOT_FREE_TEXT:
            page.delete_annot(page.load_annot(xref))
    if rotation := page.rotation:
        page.set_rotation(0)
    recording = _recorded(page)
    lines = shown_lines(recording)
    if rotation and len(_upright(lines)) < 5:  # Its text is drawn turned, and the rotation sets it right.
        page.set_rotation(rotation)
        page.remove_rotation()
        recording = _recorded(page)
        lines = shown_lines(recording)
    drawn = _everything(recording)
    hidden = _clipped(drawn, lines)
    lines = _upright(lines)
    spans = [span for line in lines for span in line["spans"] if span["text"].strip()]
    if unseen := {id(span) for span in _Visibility(page, drawn).unseen(spans)}:
        for line in lines:
            hidden.append(" ".join(span["text"] for span in line["spans"] if id(span) in unseen))
            line["spans"] = [span for span in line["spans"] if id(span) not in unseen]
    return PageText(lines, list(filter(None, hidden)))


def _recorded(page: Any) -> Any:
    """The page as a display list, which is quicker to read twice than the page is.

    It is recorded as one tile of a pattern, since anywhere else a display list drops what is clipped away.
    """
    box = mupdf.fz_bound_page(page.this)
    recording = mupdf.FzDisplayList(box)
    device = mupdf.fz_new_list_device(recording)
    mupdf.fz_begin_tile(device, _EVERYWHERE, box, 1, 1, mupdf.FzMatrix())
    mupdf.fz_run_page(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
    mupdf.fz_end_tile(device)
    mupdf.fz_close_device(device)
    return pymupdf.DisplayList(recording)


def _everything(recording: Any) -> list[_Drawn]:
    """All that is drawn, on the page or off it."""
    listed = pymupdf.TextPage(_EVERYWHERE)
    device = mupdf.fz_new_stext_device(listed.this, mupdf.FzStextOptions(_EVERYTHING))
    mupdf.fz_run_display_list(recording.this, device, mupdf.FzMatrix(), _EVERYWHERE, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return list(map(_Drawn._make, listed.extractBLOCKS()))


def _upright(lines: list[PdfLine]) -> list[PdfLine]:
    return [line for line in lines if line["dir"][0] > 0.99]


def _clipped(drawn: list[_Drawn], shown: list[PdfLine]) -> list[str]:
    """The lines that lie off the page or outside a clipping path."""
    seen = "".join([span["text"] for line in shown for span in line["spans"]])
    text = "".join([block.text for block in drawn if block.kind == _TEXT_BLOCK])
    if len(text) - text.count(" ") - text.count("\n") <= len(seen) - seen.count(" "):
        return []
    letters = "".join(seen.split())
    # A line that only runs over the edge still shows its start.
    return [line for line in text.split("\n") if "".join(line[:20].split()) not in letters]


class _Visibility:
    """Tells which spans of a page cannot be seen. It renders a span only where its ink or place is suspect."""

    def __init__(self, page: Any, drawn: list[_Drawn]) -> None:
        self._page = page
        self._texts = [each for each in drawn if each.kind == _TEXT_BLOCK]
        self._paints = [
            each
            for each in drawn
            if each.kind != _TEXT_BLOCK
            and each.x1 - each.x0 > 25
            and each.y1 - each.y0 > 3
            and "stroked" not in each.text
        ]
        self._threats = [each for each in self._paints if not self._is_pale_ground(each)]
        """The paints that could hide dark ink."""
        self._seen_places: set[tuple[int, ...]] = set()

    def unseen(self, spans: list[PdfSpan]) -> list[PdfSpan]:
        """The spans that are minute, unpainted, of their ground's colour, or covered."""
        images = [each for each in self._paints if each.kind == _IMAGE_BLOCK]
        unpainted = [span for span in spans if not span["alpha"]]
        under_images = [
            span
            for span in spans
            if images and span["alpha"] and len(span["text"]) > 3 and self._is_under_image(span, images)
        ]
        if (
            sum((each.x1 - each.x0) * (each.y1 - each.y0) for each in images)
            > 0.5 * self._page.rect.get_area()
        ):
            half = _length(spans) / 2
            if _length(unpainted) > half or (
                _length(under_images) > half and self._is_covered(under_images[0])
            ):
                return []  # A scan.
        covered = [
            span
            for span in under_images
            if len(span["text"]) >= _MIN_CHECKED_CHARS and self._is_covered(span)
        ]
        return covered + [
            span for span in spans if not span["alpha"] or _is_minute(span) or self._has_no_ink(span)
        ]

    @cached_property
    def _drawing(self) -> Any:
        return self._page.get_displaylist()

    def _is_pale_ground(self, paint: _Drawn) -> bool:
        return bool(_PALE.search(paint.text)) and not any(
            text.order < paint.order and text.overlaps(paint) for text in self._texts
        )

    def _is_under_image(self, span: PdfSpan, images: list[_Drawn]) -> bool:
        top = max((image.order for image in images if image.holds(span)), default=-1)
        return top >= 0 and all(text.order < top for text in self._texts if text.holds(span))

    def _has_no_ink(self, span: PdfSpan) -> bool:
        """Whether a span is lost in its ground or under a shape. If not, nor are others placed like it."""
        color, alpha = span["color"], span["alpha"]
        is_faint = alpha < 128 or color & 0xC0C0C0 == 0xC0C0C0
        if not is_faint and (not self._threats or len(span["text"]) < _MIN_CHECKED_CHARS):
            return False
        paints = [paint.order for paint in (self._paints if is_faint else self._threats) if paint.holds(span)]
        place = (color, alpha, *paints)
        if not (paints or is_faint) or place in self._seen_places:
            return False
        if _is_blank(_picture(self._drawing, span, 0.3)) or _is_like_ground(
            _picture(self._drawing, span), span
        ):
            return True
        self._seen_places.add(place)
        return False

    def _is_covered(self, span: PdfSpan) -> bool:
        """Whether its place looks the same without it. The image over it may be transparent."""
        return _picture(self._drawing, span) == _picture(self._drawing_without_text, span)

    @cached_property
    def _drawing_without_text(self) -> Any:
        """The page after its text is erased, which is why `_drawing` must be made first."""
        self._page.add_redact_annot(self._page.rect, fill=False)
        self._page.apply_redactions(pymupdf.PDF_REDACT_IMAGE_NONE, pymupdf.PDF_REDACT_LINE_ART_NONE)
        return self._page.get_displaylist()


def _length(spans: list[PdfSpan]) -> int:
    return sum(len(span["text"]) for span in spans)


def _is_minute(span: PdfSpan) -> bool:
    """Whether it is too small to read. Its width tells, since bitmap fonts state no true size."""
    length = len(span["text"])
    return length > 3 and bool(span["bbox"][2] - span["bbox"][0] < _MIN_CHARACTER_POINTS * length)


def _picture(drawing: Any, span: PdfSpan, inset: float = 0) -> Counter[tuple[int, int, int]]:
    """How many pixels of each colour a span's box has, less a share of its height at the top and bottom."""
    box = pymupdf.Rect(span["bbox"])
    box += (0, inset * box.height, 0, -inset * box.height)
    zoom = min(1.0, _MAX_RENDERED_PIXELS / max(box.width, box.height, 1))
    samples = drawing.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), clip=box).samples
    return Counter(zip(samples[::3], samples[1::3], samples[2::3], strict=True))


def _is_blank(picture: Counter[tuple[int, int, int]]) -> bool:
    return max(picture.values(), default=0) >= 0.97 * picture.total()


def _is_like_ground(picture: Counter[tuple[int, int, int]], span: PdfSpan) -> bool:
    """Whether most pixels have the colour that the span's ink would give them."""
    ink, opacity = (span["color"] & 0xFFFFFF).to_bytes(3), span["alpha"] / 255
    alike = sum(
        times
        for pixel, times in picture.items()
        if opacity * max(abs(own - other) for own, other in zip(ink, pixel, strict=True)) < _MIN_CONTRAST
    )
    return alike > 0.6 * picture.total()
