"""A byte stream to running firmware."""

from typing import Protocol


class Link(Protocol):
    @property
    def patience(self) -> float:
        """How many seconds an answer may take, retries included. Infinite only if no byte can be lost."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Whatever has arrived, or nothing after a short silence."""
