"""Have the simulator follow the secrets of one call. rtl/sim/taint_plan.h and taint.h are the other end."""

import struct
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vexsaber.build.image import Image
from vexsaber.build.protocol import words
from vexsaber.build.unit_timing import deciders
from vexsaber.isa import flows, rv32im
from vexsaber.isa.encoding import decode
from vexsaber.isa.flows import Decision
from vexsaber.isa.table import Isa
from vexsaber.soc import RAM_BASE
from vexsaber.support.errors import InputError
from vexsaber.targets.session import Call, Session
from vexsaber.targets.simulator import Simulator

_MARK, _UNKNOWN = len(Decision), len(Decision) + 1  # the other kinds of event
_HEAD, _EVENT, _MILESTONE = struct.Struct("<2I"), struct.Struct("<8IQ"), struct.Struct("<3Q")

Stack = tuple[int, ...]  # an instruction's address, and then those of the innermost calls


class Secret(NamedTuple):
    """An input of the call, which is found among its buffers by its content."""

    content: bytes
    bits: bytes  # the secret ones of each byte

    @classmethod
    def whole(cls, content: bytes) -> "Secret":
        return cls(content, b"\xff" * len(content))


class Milestone(NamedTuple):
    path: int  # a digest of every instruction's address and data address so far
    cycles: int
    pc: int


@dataclass(frozen=True)
class Followed:
    call: Call
    decisions: Counter[tuple[Decision, Stack]]  # how often a secret made each
    marks: list[Stack]  # where the firmware made something public
    milestones: list[Milestone]  # every few hundred instructions, up to a limit, and at the end


def follow(
    simulator: Simulator,
    image: Image,
    run: Callable[[Session], Call],
    secrets: Sequence[Secret],
    public_output: bytes = b"",
) -> Followed:
    """`run` makes one call, from power-up. What it stores of `public_output` is public from then on."""
    secrets = [secret for secret in secrets if secret.content]
    with tempfile.TemporaryDirectory() as folder:
        plan, report = Path(folder) / "plan", Path(folder) / "report"
        plan.write_bytes(_plan(image, simulator.soc.ram_bytes, secrets, public_output))
        options = *simulator.plusargs, f"+taint={plan}", f"+taint_report={report}"
        with replace(simulator, plusargs=options).start(image) as session:
            call = run(session)
        content = report.read_bytes()

    found, count = _HEAD.unpack_from(content)
    if found < len(secrets):
        raise InputError(f"a secret is not among the buffers of {call.function}, so it cannot be followed")
    end = _HEAD.size + count * _EVENT.size
    followed = Followed(
        call, Counter(), [], [Milestone(*each) for each in _MILESTONE.iter_unpack(content[end:])]
    )
    for kind, *addresses, times in _EVENT.iter_unpack(content[_HEAD.size : end]):
        stack = tuple(address for address in addresses if address)
        if kind == _UNKNOWN:
            raise InputError(
                f"{call.function} runs an instruction at {stack[0]:#010x} that is not in its code"
            )
        if kind == _MARK:
            followed.marks.append(stack)
        else:
            followed.decisions[Decision(kind), stack] = times
    return followed


def _plan(image: Image, ram_bytes: int, secrets: Sequence[Secret], public_output: bytes) -> bytes:
    def counted(content: bytes) -> bytes:
        return words(len(content)) + content

    landmarks = map(image.address, ("vx_call", "vx_count_end", "vx_stack_top"))
    code = {image.word_at(address) or 0 for part in image.code for address in part[::4]}
    rules = [rule for word in code if (rule := _rule(image.soc.isa, word))]
    return b"".join(
        [
            words(*landmarks, RAM_BASE + ram_bytes, image.symbols.get("crypto_declassify", 0)),
            counted(public_output),
            words(len(secrets)),
            *(counted(secret.content) + counted(secret.bits) for secret in secrets),
            words(len(rules)),
            *rules,
        ]
    )


@lru_cache(maxsize=1 << 16)
def _rule(isa: Isa, word: int) -> bytes:
    """Empty for RV32IM, which the simulator knows, and for what is no instruction."""
    decoded = decode(isa, word)
    if decoded is None or decoded.instruction.definition.group == rv32im.GROUP:
        return b""
    rule = flows.rule(isa, *decoded, deciders(isa, decoded.instruction))
    fields = (field for flow in rule.flows for field in (flow.how, flow.repeats, *flow.to, *flow.source))
    return words(word, rule.base_register, rule.offset, rule.lane_register, len(rule.flows), *fields)
