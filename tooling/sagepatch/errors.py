"""Every error that sagepatch raises on purpose. The class decides the exit code."""

from __future__ import annotations

from collections.abc import Mapping


class SagepatchError(Exception):
    """A failure with a cause and a next step, both written for the user.

    ``details`` holds plain data that ``--json`` adds to its object, beside ``error``.
    """

    exit_code = 1

    def __init__(
        self, cause: str, next_step: str, *, details: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step
        self.details = dict(details or {})

    def __str__(self) -> str:
        return f"{self.cause}\n{self.next_step}"


class CheckFailed(SagepatchError):
    """A check failed, or nothing matched."""

    exit_code = 1


class BadInput(SagepatchError):
    """An argument or a file cannot be used as it is."""

    exit_code = 2


class MachineLacks(SagepatchError):
    """The machine lacks a program, a library, a device, space or a connection."""

    exit_code = 3
