"""A byte stream to running firmware."""

from typing import Protocol

# How often the host asks before it gives a line up.
ATTEMPTS = 12


class Link(Protocol):
    @property
    def lossy(self) -> bool:
        """Whether bytes can be lost or damaged."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """The next bytes, or none if the firmware is waiting for the host. Raises if it hangs."""

    def peek(self, address: int, length: int) -> bytes:
        """Whole words of RAM. On a board this ends the firmware."""
