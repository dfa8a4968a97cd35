"""Run a folder's functions on this computer. sw/compat/checking/host.c is the other end."""

import signal
import struct
import subprocess
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from vexsaber.build.compiler import Sources
from vexsaber.build.native import compile_native, link_native
from vexsaber.schemes.interface import Draw, Interface, Length, Passed, Values
from vexsaber.schemes.oracle import Reply
from vexsaber.schemes.outside.building import COMPAT, HostBuild
from vexsaber.schemes.outside.declarations import void_functions
from vexsaber.schemes.outside.sizes import MOST_BYTES
from vexsaber.support.errors import ResultError
from vexsaber.targets import In
from vexsaber.targets.arguments import staggered

MOST_SECONDS = 20  # of the processor, for one call. A SoC would take hundreds of billions of cycles.
_WANTS_COINS = 0
_NUMBER = struct.Struct("<q")


@dataclass(frozen=True)
class Host:
    """Each call has a process of its own, so it finds nothing of another, and a crash stays its own."""

    interface: Interface
    program: Path
    without_status: Set[str]  # the functions that return void

    @classmethod
    def built(cls, build: HostBuild, interface: Interface) -> "Host":
        functions = interface.functions.values()
        table = "".join(f"int {name}();\n" for name in functions)
        table += f"int (*const vx_functions[])() = {{{', '.join(functions)}}};\n"
        driver = Sources(
            files=[COMPAT / "checking" / "host.c"], generated={"functions.c": table}, flags=["-w"]
        )
        taken = build.units(functions)
        with build.linking(taken):
            program = link_native(
                [*compile_native(driver, build.soc.path), *build.objects(taken)], ["-Wl,--gc-sections"]
            )
        return cls(interface, program, void_functions(build, functions))

    def call(self, op: str, inputs: Values, source: Draw | None) -> Reply:
        arguments, coins = self.interface.arguments(op, inputs, staggered(0)), bytearray()

        def draw(length: int) -> bytes:
            drawn = source(length) if source and len(coins) + length <= MOST_BYTES else b""
            if len(drawn) < length:
                raise ResultError(f"{op} draws more random bytes than it can be given")
            coins.extend(drawn)
            return drawn

        pipe = subprocess.PIPE
        process = subprocess.Popen([self.program], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert process.stdin and process.stdout
        try:
            request = _request(self.interface.ops.index(op), arguments)
            status, microseconds = _converse(process.stdin, process.stdout, request, draw)
            outputs = _outputs(process.stdout, arguments)
        except (EOFError, BrokenPipeError):
            raise ResultError(f"{op} {_fate(process.wait())}") from None
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                process.communicate()
        if self.interface.functions[op] in self.without_status:
            status = 0
        return Reply(status, self.interface.results(op, status, outputs), bytes(coins), microseconds / 1e6)


def _request(function: int, arguments: Sequence[Passed]) -> bytes:
    parts = [struct.pack("<3q", MOST_SECONDS, function, len(arguments))]
    for argument in arguments:
        if isinstance(argument, Length):
            parts.append(struct.pack("<2q", False, argument.value))
        else:
            parts += [struct.pack("<2q", True, len(argument.data)), argument.data]
    return b"".join(parts)


def _converse(requests: IO[bytes], replies: IO[bytes], request: bytes, draw: Draw) -> tuple[int, int]:
    """The function's status, and its time."""
    while True:
        requests.write(request)
        requests.flush()
        if _number(replies) != _WANTS_COINS:
            return _number(replies), _number(replies)
        request = draw(_number(replies))


def _outputs(replies: IO[bytes], arguments: Sequence[Passed]) -> list[bytes]:
    buffers = [(each, _read(replies, len(each.data))) for each in arguments if not isinstance(each, Length)]
    return [content for argument, content in buffers if not isinstance(argument, In)]


def _number(replies: IO[bytes]) -> int:
    return int(_NUMBER.unpack(_read(replies, _NUMBER.size))[0])


def _read(replies: IO[bytes], length: int) -> bytes:
    if len(data := replies.read(length)) < length:
        raise EOFError
    return data


def _fate(exit_status: int) -> str:
    if exit_status == -signal.SIGXCPU:
        return f"hangs: it is still running after {MOST_SECONDS} seconds"
    if exit_status < 0:
        return f"crashed: {signal.strsignal(-exit_status)}"
    return f"exited with status {exit_status}"
