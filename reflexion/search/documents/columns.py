"""Puts columns of prose in reading order where a PDF draws them line by line across the page."""

from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

FEWEST_LINES = 3
MOST_BOXES = 6000
NARROWEST_GUTTER = 8.0


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


Line = list[Box]
Reader = Callable[[Box], str]


def reading_order(boxes: list[Box], read: Reader) -> str:
    """The page's text, or "" where the order that it was drawn in should stand.

    That order is right for most PDFs, and knows of captions and sidebars as geometry cannot.
    """
    lines = _in_columns(boxes, read) if len(boxes) <= MOST_BOXES else None
    return "\n".join(_text(line, read) for line in lines or ())


def _in_columns(boxes: list[Box], read: Reader) -> list[Line] | None:
    for gutter in _gutters(boxes):
        if _drawn_out_of_order(gutter, boxes) and (lines := _split_at(gutter, boxes, read)):
            return lines
    return None


def _drawn_out_of_order(gutter: float, boxes: list[Box]) -> bool:
    left = [index for index, box in enumerate(boxes) if box.right < gutter]
    right = [index for index, box in enumerate(boxes) if box.left > gutter]
    if not left or not right:
        return False
    sides = [boxes[index].left > gutter for index in sorted(left + right)]
    crossings = sum(before != after for before, after in pairwise(sides))
    lines = min(len(_lines([boxes[index] for index in side])) for side in (left, right))
    return crossings >= max(2 * FEWEST_LINES - 1, lines / 2) or median(right) < median(left)


def _gutters(boxes: list[Box]) -> list[float]:
    """Positions just left of an edge that many boxes start at, and that few boxes cross."""
    if len(boxes) < 2 * FEWEST_LINES:
        return []
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    margin = (right - left) / 4
    edges = {int(box.left) for box in boxes if left + margin < box.left < right - margin}
    found = []
    for edge in sorted(edges):
        aligned = sum(edge <= box.left < edge + 3 for box in boxes)
        if aligned >= FEWEST_LINES:
            crossing = sum(box.left < edge and box.right > edge - NARROWEST_GUTTER for box in boxes)
            if crossing < aligned:
                found.append(edge - NARROWEST_GUTTER / 2)
    return found[:6]


def _split_at(gutter: float, boxes: list[Box], read: Reader) -> list[Line] | None:
    """A line that spans the gutter, such as a title, ends the columns above it."""
    ordered: list[Line] = []
    band: list[Box] = []
    found_columns = False
    for line in [*_lines(boxes), []]:
        if line and not any(box.left <= gutter <= box.right for box in line):
            band += line
            continue
        columns = [[b for b in band if b.right < gutter], [b for b in band if b.left > gutter]]
        if all(_is_prose(_lines(column), read) for column in columns):
            found_columns = True
            for column in columns:
                ordered += _in_columns(column, read) or _lines(column)
        else:
            ordered += _lines(band)
        ordered += [line] if line else []
        band = []
    return ordered if found_columns else None


def _lines(boxes: list[Box]) -> list[Line]:
    lines: list[Line] = []
    for box in sorted(boxes, key=lambda box: -box.top):
        if lines and box.top > lines[-1][0].bottom + (lines[-1][0].top - lines[-1][0].bottom) / 10:
            lines[-1].append(box)
        else:
            lines.append([box])
    return [sorted(line) for line in lines]


def _is_prose(lines: list[Line], read: Reader) -> bool:
    """Sentences run on from line to line, which the cells of a table do not."""
    texts = [_text(line, read) for line in lines]
    wordy = sum(len(text) >= 20 and sum(map(str.isalpha, text)) > len(text) / 2 for text in texts)
    run_on = sum(text[:1].isalpha() and not text[0].isupper() for text in texts)
    sentences = sum(text.endswith((".", "。")) for text in texts)
    flows = run_on >= len(texts) / 4 or sentences >= len(texts) / 2
    return len(texts) >= FEWEST_LINES and wordy >= len(texts) / 2 and flows


def _text(line: Line, read: Reader) -> str:
    # Boxes that touch are read as one, or the letters on their border would be read twice.
    bottom, top = min(box.bottom for box in line), max(box.top for box in line)
    spans = [[line[0].left, line[0].right]]
    for box in line[1:]:
        if box.left - spans[-1][1] < (top - bottom) / 4:
            spans[-1][1] = max(spans[-1][1], box.right)
        else:
            spans.append([box.left, box.right])
    return " ".join(word for a, b in spans for word in read(Box(a, bottom, b, top)).split())
