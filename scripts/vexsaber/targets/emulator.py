"""Unicorn as a target. It runs the very image much faster than the RTL, and has no clock: it gives no figure.

Unicorn runs RV32IM. Every other instruction goes to the model, which shares its registers and its RAM.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, cast

import unicorn
from unicorn.riscv_const import UC_RISCV_REG_PC, UC_RISCV_REG_X0

from vexsaber.build.image import Image
from vexsaber.build.protocol import PIN_MEASURING
from vexsaber.model.machine import Machine
from vexsaber.model.state import DISCARD, WORD, Cause
from vexsaber.soc import MEMORY_MAP, RAM_BASE, Soc
from vexsaber.support import stopping
from vexsaber.support.errors import ResultError
from vexsaber.targets.arguments import Arena
from vexsaber.targets.direct import DirectSession
from vexsaber.targets.layout import without
from vexsaber.targets.monitor import Watch
from vexsaber.targets.session import Session
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES
from vexsaber.targets.target import Hung, Target

MODEL_COST = 4_000  # an instruction of the model takes about as long as this many of Unicorn's
_SLICE = 1 << 17  # instructions; Unicorn does not tell how many it has run, so they are counted in slices
_MOST_HANDED_IN_A_SLICE = _SLICE // 200  # on average. With more, the RTL is the faster.
_NO_END = 1  # as no instruction has an odd address
_NO_STATE = "soc", "ram", "x", "custom_csrs", "_steps", "_check_store"  # of the units, among a model's fields
_PAGE_BYTES = 4096
_TRANSLATED_BYTES = 64 << 20  # of host code. Its default would reserve 1 GiB.
_PINS = MEMORY_MAP["PINS"] - MEMORY_MAP["UART_DATA"]
_UART_READY = MEMORY_MAP["UART_READY"] - MEMORY_MAP["UART_DATA"]


class Declined(ResultError):
    """The code has so many instructions beyond RV32IM that it is better left to the RTL."""


@dataclass
class Emulator(Target):
    """For the request server. Its errors are terse, as the RTL explains a fault better."""

    soc: Soc
    max_instructions: int = DEFAULT_MAX_CYCLES  # for one call
    description: str = "emulation"
    progress: Callable[[str, int], object] | None = None  # as a simulator's, in instructions

    @contextmanager
    def boot(self, image: Image) -> Iterator["Emulation"]:
        yield Emulation(image, self)

    @contextmanager
    def start(self, image: Image) -> Iterator[Session]:
        with self.boot(image) as emulation:
            yield _WatchedSession(emulation, image, self.soc)


class Emulation:
    """The link to an emulation. It runs only inside `receive`."""

    lossy = False

    def __init__(self, image: Image, emulator: Emulator) -> None:
        self._emulator = emulator
        self._core = core = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        self.model = _Model(emulator.soc, core, self._check_store)
        self._input: deque[int] = deque()
        self._output = bytearray()
        self._slices = self._handed = 0  # since the latest request
        self._is_idle = self._is_in_call = False
        self._watch: Watch | None = None
        self._closed: Sequence[range] = ()
        self._store_hooks: list[int] = []
        self._counting = range(image.address("vx_count_start"), image.address("vx_call"))  # in measure.S

        core.ctl_set_tcg_buffer_size(_TRANSLATED_BYTES)
        ram = self.model.ram
        self._shared = (ctypes.c_char * len(ram)).from_buffer(ram)
        core.mem_map_ptr(RAM_BASE, len(ram), unicorn.UC_PROT_ALL, ctypes.addressof(self._shared))
        core.mmio_map(MEMORY_MAP["UART_DATA"], _PAGE_BYTES, self._read_device, None, self._write_device, None)
        core.hook_add(unicorn.UC_HOOK_INTR, self._on_trap)
        # These hook blocks, as a hook on any instruction would slow them all.
        for address, reached in (
            (image.address("vx_receive"), self._await_request),
            (image.address("vx_count_end"), self._leave_call),
        ):
            core.hook_add(unicorn.UC_HOOK_BLOCK, reached, begin=address, end=address)
        for address, data in image.segments:
            self.poke(address, data)
        core.reg_write(UC_RISCV_REG_PC, RAM_BASE)

    @property
    def work(self) -> int:
        """What the latest request took, in Unicorn's instructions. It is rounded up, and repeatable."""
        return self._slices * _SLICE + self._handed * MODEL_COST

    def peek(self, address: int, length: int) -> bytes:
        return self.model.read(address, length)

    def poke(self, address: int, data: bytes) -> None:
        self.model.write(address, data)

    def send(self, data: bytes) -> None:
        self._input.extend(data)
        self._slices = self._handed = 0
        self._is_idle = False

    def receive(self) -> bytes:
        while not self._is_idle:
            stopping.interrupt_if_stopping()
            if self._slices * _SLICE > self._emulator.max_instructions:
                raise Hung(f"the firmware hangs: it has run {self._emulator.max_instructions:,} instructions")
            if self._watch and self._emulator.progress:
                self._emulator.progress(self._watch.function, self._slices * _SLICE)
            self._slices += 1
            try:
                self._core.emu_start(self._pc, _NO_END, count=_SLICE)
            except unicorn.UcError as error:
                raise ResultError(f"the firmware trapped near {self._pc:#010x}: {error}") from None
        output, self._output = bytes(self._output), bytearray()
        return output

    def watch(self, watch: Watch) -> None:
        """Only a store outside the writable addresses costs a call into Python."""
        self._watch = watch
        ram = range(RAM_BASE, self._emulator.soc.ram_end)
        closed = [*without(ram, [each for each in watch.writable if each and each.start in ram])]
        if closed == self._closed:
            return
        for hook in self._store_hooks:
            self._core.hook_del(hook)
        # A hook goes by a store's first byte, and a word may reach past the end of a buffer.
        self._store_hooks = [
            self._core.hook_add(
                unicorn.UC_HOOK_MEM_WRITE, self._on_store, begin=each.start & ~3, end=each[-1]
            )
            for each in closed
        ]
        self._closed = closed
        self._core.ctl(unicorn.UC_CTL_TLB_FLUSH, unicorn.UC_CTL_IO_WRITE)

    @property
    def _pc(self) -> int:
        return int(self._core.reg_read(UC_RISCV_REG_PC))

    def _await_request(self, *_: object) -> None:
        if not self._input:
            self._is_idle = True
            self._core.emu_stop()

    def _leave_call(self, *_: object) -> None:
        self._is_in_call = False

    def _read_device(self, _: object, offset: int, *__: object) -> int:
        if offset != 0:
            return int(offset == _UART_READY)
        self._await_request()  # as the firmware does after its report of an exit
        return self._input.popleft() if self._input else WORD

    def _write_device(self, _: object, offset: int, size: int, value: int, __: object) -> None:
        self._check_store(MEMORY_MAP["UART_DATA"] + offset, size)
        if offset == 0:
            self._output.append(value & 0xFF)
        elif offset == _PINS and value & PIN_MEASURING:
            self._is_in_call = True

    def _on_store(self, _: object, access: int, address: int, size: int, *__: object) -> None:
        self._check_store(address, size)

    def _check_store(self, address: int, size: int) -> None:
        if not (self._is_in_call and (watch := self._watch)):
            return
        if (pc := self._pc) not in self._counting and not watch.allows(range(address, address + size), pc):
            raise ResultError(f"{watch.function} wrote where it must not: to {address:#010x}")

    def _on_trap(self, _: object, cause: int, __: object) -> None:
        model = self.model
        model.pc = pc = self._pc - 4  # Unicorn has stepped past it
        if cause != Cause.ILLEGAL_INSTRUCTION or model.step():
            raise ResultError(f"the firmware trapped at {pc:#010x}")
        self._handed += 1
        if self._handed > self._slices * _MOST_HANDED_IN_A_SLICE:
            raise Declined("too many of its instructions are beyond RV32IM")
        self._core.reg_write(UC_RISCV_REG_PC, model.pc)


class _Registers:
    """Unicorn's, as the model's list."""

    def __init__(self, core: unicorn.Uc) -> None:
        self._core = core

    def __getitem__(self, number: int) -> Any:
        return self._core.reg_read(UC_RISCV_REG_X0 + number) if number else 0

    def __setitem__(self, number: int, value: int) -> None:
        if number != DISCARD:
            self._core.reg_write(UC_RISCV_REG_X0 + number, value)


class _Model(Machine):
    def __init__(self, soc: Soc, core: unicorn.Uc, check_store: Callable[[int, int], None]) -> None:
        super().__init__(soc)
        self.x = cast(list[int], _Registers(core))
        self._check_store = check_store

    def checkpoint(self) -> Callable[[], None]:
        """A function that puts the units back as they are now, with whatever state a user's model adds."""
        shared = {name: value for name, value in vars(self).items() if name in _NO_STATE}
        saved = deepcopy({name: value for name, value in vars(self).items() if name not in _NO_STATE})

        def restore() -> None:
            self.__dict__ = shared | deepcopy(saved)

        return restore

    def wrote_memory(self, address: int, data: bytes) -> None:
        self._check_store(address, len(data))


class _WatchedSession(DirectSession):
    """A call has no cycles, and its `instructions` are the emulation's work."""

    def __init__(self, emulation: Emulation, image: Image, soc: Soc) -> None:
        super().__init__(emulation, image, soc)
        self._emulation = emulation

    def _checkpoint(self) -> list[Callable[[], None]]:
        return [self._emulation.model.checkpoint(), *super()._checkpoint()]

    def _run(self, function: str, request: bytes, arena: Arena) -> tuple[int, ...]:
        self._emulation.watch(Watch(function, self.image, self._layout, arena, not self._isolated))
        value, _, _, clobbered = super()._run(function, request, arena)
        return value, 0, self._emulation.work, clobbered
