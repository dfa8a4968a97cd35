"""`--scheme any`: the KEM or signature scheme that a folder's header describes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from vexsaber.reference.drbg import official_seeds
from vexsaber.schemes import forgeries
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.cases import Suite
from vexsaber.schemes.implementation import Implementation
from vexsaber.schemes.oracle import Oracle
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.oracles import oracle_for
from vexsaber.schemes.outside.settings import Folder
from vexsaber.schemes.outside.sizes import read_interface
from vexsaber.support.errors import InputError
from vexsaber.targets import Call, Session, Simulator
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

ANY = "any"
UNKNOWN_MAX_CYCLES = 100_000_000_000  # where no host has run an operation
# A second on a host stands for some tens of billions of cycles. This leaves room for other seeds.
_CYCLES_OF_A_HOST_SECOND = 1_000_000_000_000


@dataclass(frozen=True, kw_only=True)
class AnyScheme(Scheme):
    folders_oracle: Oracle
    chosen_ops: tuple[str, ...]

    @classmethod
    def described_by(cls, folder: Folder, simulator: Simulator) -> "AnyScheme":
        """The folder must build for the simulator's SoC."""
        build = Build(folder, simulator.soc)
        interface, header = read_interface(build, prefers_attached=folder.rsp is not None)
        oracle = oracle_for(build, interface, header, simulator)
        if unknown := [op for op in folder.ops if op not in interface.ops]:
            raise InputError(f"--op: {header.name} has {', '.join(interface.ops)}, but no {unknown[0]}")
        ops = tuple(op for op in interface.ops if op in (folder.ops or interface.ops))
        seeds = min(oracle.runs, len(official_seeds()))
        return cls(name=header.name, family=ANY, seeds=seeds, folders_oracle=oracle, chosen_ops=ops)

    @property
    def oracle(self) -> Oracle:
        return self.folders_oracle

    @property
    def ops(self) -> Sequence[str]:
        return self.chosen_ops

    @property
    def constants(self) -> Mapping[str, object]:
        return {}

    @property
    def max_cycles(self) -> int:
        if not self.oracle.takes_any_input:
            return UNKNOWN_MAX_CYCLES
        seconds = max(self.oracle.step(0, op).reply.seconds for op in self.ops)
        return max(DEFAULT_MAX_CYCLES, int(seconds * _CYCLES_OF_A_HOST_SECOND))

    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        return {}

    def known_answers(self) -> Suite:
        note = f"Checked against the {self.oracle.description}."
        if self.ops != self.oracle.interface.ops:
            note += f" Only {' and '.join(self.ops)} ran on the SoC."
        return replace(super().known_answers(), note=note)

    def _forged(self, count: int, *, thorough: bool) -> Iterable[forgeries.Forgery]:
        if self.oracle.interface.is_kem:
            return forgeries.of_ciphertext(self.oracle, count, {}, thorough=thorough)
        return forgeries.of_signature(self.oracle, count, {}, thorough=thorough)
