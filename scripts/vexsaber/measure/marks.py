"""The host's end of sw/apps/declassify.c, which makes the bytes marked as public equal in all runs."""

from dataclasses import dataclass

from vexsaber.build.firmware import Sources
from vexsaber.build.image import Image
from vexsaber.build.protocol import words
from vexsaber.support.errors import ResultError
from vexsaber.support.paths import SW
from vexsaber.targets import Session

TRACKING = Sources(files=[SW / "apps" / "declassify.c"], defines=["VX_TRACK_DECLASSIFY"])

_STATE = "vx_marks"
_MOST_REASONS, _MOST_BYTES, _REASON_BYTES = 16, 8192, 100
# The offsets of the state's members.
_REPLAYING, _REPLACED, _LENGTH, _REASONS = 0, 4, 8, 12
_BYTES = _REASONS + 4 * _MOST_REASONS


@dataclass(frozen=True)
class Marks:
    """What one run declared public."""

    content: bytes = b""
    reasons: tuple[str, ...] = ()


def are_tracked(image: Image) -> bool:
    return _STATE in image.symbols


def read(session: Session) -> Marks:
    if not are_tracked(session.image):
        return Marks()
    state = session.image.address(_STATE)
    if (length := session.read_word(state + _LENGTH)) > _MOST_BYTES:
        raise ResultError(
            f"the firmware marks {length:,} bytes as public, and {_MOST_BYTES:,} can be checked"
        )
    pointers = [session.read_word(state + _REASONS + 4 * n) % (1 << 32) for n in range(_MOST_REASONS)]
    texts = [session.read(pointer, _REASON_BYTES).partition(b"\0")[0] for pointer in pointers if pointer]
    reasons = dict.fromkeys(text.decode(errors="replace") for text in texts)
    return Marks(session.read(state + _BYTES, length), tuple(reasons))


def replay(session: Session, marks: Marks) -> None:
    """Make the next call take these bytes in place of those that it marks."""
    if are_tracked(session.image):
        state = session.image.address(_STATE)
        session.write(state + _REPLAYING, words(-1))
        session.write(state + _BYTES, marks.content)


def were_replaced(session: Session) -> bool:
    """Whether the replay changed a byte. The outputs are then no longer those of the scheme."""
    return are_tracked(session.image) and session.read_word(session.image.address(_STATE) + _REPLACED) != 0
