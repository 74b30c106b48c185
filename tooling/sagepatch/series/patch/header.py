"""The words above a patch's diff: a mail, DEP-3 fields or plain prose."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sagepatch.series.patch.parse import MAIL_START
from sagepatch.series.paths import to_bytes, to_text

COMMENT = "# Added lines only. Use sagepatch: git am and git apply would misplace them.\n"
STATUSES = ("Pending", "Submitted", "Backport", "Denied", "Inactive-Upstream", "Inappropriate")
_FIELD = re.compile(r"([A-Za-z][\w-]*):(?:[ \t]+(.*))?$")
_TOOL_LINE = re.compile(r"Index: \S.*|={20,}|diff -\S+ .*|Only in .*: .*")
_MAIL_FIELDS = ("mime-version", "content-type", "content-transfer-encoding")
# In a description, these would read as the start of the diff.
_LIKE_A_DIFF = re.compile(r"^(?=---( |\s*$)|\+\+\+ |diff -|Index: |From \S+ +\w{3} \w{3} )", re.M)


@dataclass(frozen=True, kw_only=True)
class Header:
    subject: str = ""
    status: str = ""
    """The value of ``Upstream-Status``."""
    body: str = ""
    """The description, and then any other fields, such as ``Origin``."""
    author: str = ""
    date: str = ""

    @property
    def has_description(self) -> bool:
        return any(
            line and not re.match(r"[\w-]+: \S+$|\w+-[\w-]+: ", line)
            for line in self.body.split("\n")
        )


def parse_header(raw: bytes, *, additions_only: bool = False) -> Header:
    lines = _prose(to_text(raw))
    if additions_only or MAIL_START.match(raw):
        while lines and (lines[0].startswith(("#", "From ")) or not lines[0]):
            del lines[0]
    fields = _take_fields(lines)
    subject = fields.pop("subject", ("", ""))[1]
    if not subject and "description" in fields:
        subject, _, more = fields.pop("description")[1].partition("\n")
        lines[:0] = [*(line.strip().removeprefix(".") for line in more.split("\n")), ""]
    status, author, date = (
        fields.pop(key, ("", ""))[1]
        for key in ("upstream-status", "from" if "from" in fields else "author", "date")
    )
    status = status or take_line(lines, "Upstream-Status") or ""
    subject = subject or take_line(lines, "Subject") or ""
    rest = [f"{name}: {value}" for key, (name, value) in fields.items() if key not in _MAIL_FIELDS]
    return Header(
        subject=re.sub(r"^\[[^]]*PATCH[^]]*\]\s*", "", _one_line(subject)),
        status=_one_line(status),
        body="\n\n".join(filter(None, [tidy(lines), "\n".join(rest)])),
        author=_one_line(author),
        date=_one_line(date),
    )


def render_header(header: Header, *, additions_only: bool = False) -> bytes:
    fields = {
        "From": header.author,
        "Date": header.date,
        "Subject": header.subject,
        "Upstream-Status": header.status,
    }
    top = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return to_bytes(f"{COMMENT * additions_only}{top}\n{_paragraphs(header.body)}")


def render_mail(header: Header) -> bytes:
    """The form that ``git am`` reads. The status goes into the message, where git keeps it."""
    status = header.status and f"Upstream-Status: {header.status}"
    return to_bytes(
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n"
        f"From: {header.author}\nDate: {header.date}\nSubject: [PATCH] {header.subject}\n"
        "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
        "Content-Transfer-Encoding: 8bit\n\n"
        f"{_paragraphs(header.body)}{_paragraphs(status)}---\n"
    )


def without_diffstat(raw: bytes) -> bytes:
    """A header that is fit to stand above a newly written diff."""
    lines = to_text(raw).split("\n")[:-1]
    while lines and _TOOL_LINE.fullmatch(lines[-1]):
        lines.pop()
    if "---" in lines:
        cut = lines.index("---") + 1
        lines[cut:] = [line for line in lines[cut:] if not line.startswith(" ")]
    return to_bytes("".join(f"{line}\n" for line in lines))


def take_line(lines: list[str], field: str) -> str | None:
    """Remove every line that gives this field, and return the first value."""
    prefix = f"{field}:".casefold()
    values = [line[len(prefix) :].strip() for line in lines if line.casefold().startswith(prefix)]
    lines[:] = [line for line in lines if not line.casefold().startswith(prefix)]
    return values[0] if values else None


def tidy(lines: list[str]) -> str:
    """Join lines with the white space that git would leave in a commit message."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip("\n")


def _prose(text: str) -> list[str]:
    lines = [line.rstrip() for line in text.split("\n")]
    lines = lines[: lines.index("---")] if "---" in lines else lines
    while lines and (not lines[-1] or _TOOL_LINE.fullmatch(lines[-1])):
        lines.pop()
    return lines


def _take_fields(lines: list[str]) -> dict[str, tuple[str, str]]:
    """Remove the leading block of fields. The result maps a folded name to name and value."""
    fields: dict[str, tuple[str, str]] = {}
    while lines and (found := _FIELD.match(lines[0])) and found[1].casefold() not in fields:
        value = found[2] or ""
        del lines[0]
        while lines and lines[0].startswith((" ", "\t")):
            value += f"\n{lines.pop(0)}"
        fields[found[1].casefold()] = (found[1], value)
    return fields


def _one_line(value: str) -> str:
    value = " ".join(line.strip() for line in value.split("\n")).strip()
    if "=?" not in value:
        return value
    from email.errors import HeaderParseError
    from email.header import decode_header, make_header

    try:
        return str(make_header(decode_header(value)))
    except (HeaderParseError, LookupError, UnicodeError):
        return value


def _paragraphs(text: str) -> str:
    return f"{_LIKE_A_DIFF.sub(' ', text)}\n\n" if text else ""
