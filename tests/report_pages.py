"""Reads a report as its reader meets it: block by block, from the top."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

_BLOCKS = {"h1", "h2", "p", "dt", "dd", "figcaption", "caption", "th", "td", "pre"}


class Page(HTMLParser):
    """`blocks` has (tag, text) pairs. An image's text is the words that are drawn in it."""

    def __init__(self, path):
        super().__init__()
        self.blocks, self.tables, self.drawings, self._open = [], [], [], False
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        if tag == "img":
            svg = base64.b64decode(dict(attributes)["src"].partition(",")[2])
            self.drawings.append(svg.decode())
            texts = ElementTree.fromstring(svg).iterfind(".//{*}text")
            self.blocks.append((tag, " ".join("".join(text.itertext()) for text in texts)))
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in _BLOCKS:
            self.blocks.append((tag, ""))
            self._open = True

    def handle_data(self, data):
        if self._open:
            self.blocks[-1] = (self.blocks[-1][0], self.blocks[-1][1] + data)

    def handle_endtag(self, tag):
        self._open &= tag not in _BLOCKS
        if tag in ("th", "td"):
            self.tables[-1][-1].append(self.blocks[-1][1])

    def all(self, *tags):
        return [text for tag, text in self.blocks if tag in tags or not tags]

    def between(self, first, last):
        """The text under one heading and before another. None is the top or the bottom."""
        start, end = (x and self.blocks.index(("h2", x)) for x in (first, last))
        return " ".join(text for _, text in self.blocks[start:end])

    @property
    def opening(self):
        return self.between(None, self.all("h2")[0])

    def rows(self, heading):
        """The rows of the first table that has a heading, each by its headings."""
        header, *rows = next(table for table in self.tables if heading in table[0])
        return [dict(zip(header, row, strict=True)) for row in rows]


def numbers(text):
    return [float(x.replace(",", "")) for x in re.findall(r"[-+]?\d[\d,]*\.?\d*", text)]
