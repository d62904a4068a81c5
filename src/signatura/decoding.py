"""Detects the encoding of a text file."""

import re
from collections.abc import Sequence

import chardet

# With Big5, Shift-JIS or Windows-1251 among them, up to a quarter of GBK sheets are taken for one.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
# The words that are not ASCII. UTF-16 cannot be cut at just any byte, so it counts as one word.
_WORD = re.compile(rb"[\x80-\xff](?:(?<=\A[\xfe\xff])[\xfe\xff].*|[0-9@-\xff]*)", re.DOTALL)


def encoding_of(content: bytes, among: Sequence[str] = ENCODINGS) -> str:
    # A table repeats a few words among many numbers, which would drown them. Each is shown once.
    words = b"".join(word + b"  " for word in dict.fromkeys(_WORD.findall(content)))
    found = chardet.detect(words, include_encodings=among, compat_names=False)
    return found["encoding"] or "utf-8"
