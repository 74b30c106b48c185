"""The known failures, as failures.yaml describes them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from sagepatch.diagnose.phrases import Phrase

ANY = "any"
"""In ``follows``: this failure is a symptom that every other one can cause."""


@dataclass(frozen=True, kw_only=True)
class Sign:
    """A message that gives a failure away, and the conditions under which it does."""

    text: Phrase
    line: re.Pattern[str] | None = None
    unless: tuple[Phrase, ...] = ()
    near: tuple[Phrase, ...] = ()
    far_from: tuple[Phrase, ...] = ()
    weak: bool = False


@dataclass(frozen=True, kw_only=True)
class Failure:
    id: str
    section: str
    title: str
    cause: str
    fix: str
    symptom: str = ""
    signs: tuple[Sign, ...] = ()
    follows: tuple[str, ...] = ()


@cache
def catalogue() -> Mapping[str, Failure]:
    """Every known failure by its id, in the file's order."""
    import yaml

    source = resources.files("sagepatch.diagnose").joinpath("failures.yaml").read_bytes()
    sections = yaml.load(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {
        entry["id"]: _failure(section, entry)
        for section, entries in sections.items()
        for entry in entries
    }


def _failure(section: str, entry: dict[str, Any]) -> Failure:
    signs = tuple(sign for one in entry.pop("signs", ()) for sign in _signs(one))
    return Failure(section=section, signs=signs, follows=tuple(entry.pop("follows", ())), **entry)


def _signs(entry: str | dict[str, Any]) -> list[Sign]:
    fields: dict[str, Any] = {"text": entry} if isinstance(entry, str) else dict(entry)
    texts = fields.pop("text")
    if "line" in fields:
        fields["line"] = re.compile(fields["line"])
    for key in ("unless", "near", "far_from"):
        fields[key] = tuple(map(Phrase, fields.get(key, ())))
    return [
        Sign(text=Phrase(text), **fields) for text in ([texts] if type(texts) is str else texts)
    ]
