"""git's encoding of changes to binary files. Damage raises ValueError."""

from __future__ import annotations

import base64
import string
import zlib
from collections.abc import Iterable, Iterator

from sagepatch.series.patch.model import BinaryHunk

MAX_BINARY_BYTES = 256_000_000
_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def decode_hunk(kind: bytes, size: int, lines: Iterable[bytes]) -> BinaryHunk:
    if size > MAX_BINARY_BYTES:
        raise ValueError("it is too large")
    packed = b"".join(
        base64.b85decode(line[1:].strip())[: _LENGTHS.index(line[0]) + 1] for line in lines
    )
    try:
        data = zlib.decompressobj().decompress(packed, size + 1)
    except zlib.error as error:
        raise ValueError("it does not unpack") from error
    if len(data) != size:
        raise ValueError("it has the wrong size")
    return BinaryHunk(kind == b"delta", data)


def encode_literal(data: bytes) -> bytes:
    packed = zlib.compress(data)
    pieces = (packed[start : start + 52] for start in range(0, len(packed), 52))
    lines = (b"%c%s\n" % (_LENGTHS[len(p) - 1], base64.b85encode(p, pad=True)) for p in pieces)
    return b"GIT binary patch\nliteral %d\n%s\n" % (len(data), b"".join(lines))


def apply_hunk(hunk: BinaryHunk, old: bytes) -> bytes:
    if not hunk.is_delta:
        return hunk.data
    codes = iter(hunk.data)
    old_size, new_size = _number(codes), _number(codes)
    if old_size != len(old) or new_size > MAX_BINARY_BYTES:
        raise ValueError("it was made for a file of another size")
    new = bytearray()
    for code in codes:
        if code & 0x80:  # A copy. Seven bits say which bytes of its offset and length follow.
            fields = bytes(next(codes, 0) if code >> bit & 1 else 0 for bit in range(7))
            offset = int.from_bytes(fields[:4], "little")
            new += old[offset : offset + (int.from_bytes(fields[4:], "little") or 0x10000)]
        else:
            new += bytes(next(codes, 0) for _ in range(code))
        if len(new) > new_size:
            break
    if len(new) != new_size:
        raise ValueError("it has the wrong size")
    return bytes(new)


def _number(codes: Iterator[int]) -> int:
    value = 0
    for place, code in enumerate(codes):
        value |= (code & 0x7F) << 7 * place
        if code < 0x80:
            break
    return value
