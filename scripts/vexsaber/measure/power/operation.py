"""An operation of a scheme as the subject of a power test."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vexsaber import results
from vexsaber.measure import leaks
from vexsaber.measure.comparison import folder_provenance
from vexsaber.measure.point import Point
from vexsaber.measure.power.statistics import Flags
from vexsaber.measure.power.subject import Runs, Subject
from vexsaber.measure.trials import Trial, trials
from vexsaber.schemes.interface import Draw, Invocation
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.support.errors import InputError, ResultError, blamed_on
from vexsaber.targets import Call, In, InOut, Out
from vexsaber.targets.power import Bytes, Shape

_COINS_TO_SPARE = 4  # times those of the fixed set, as a folder may draw more in another run


class OperationSubject(Subject):
    """The fixed set is the run of seed 0. The random set differs from it in the secrets of `leaks` alone."""

    def __init__(
        self,
        point: Point,
        op: str,
        *,
        zero_masks: bool = False,
        public: Sequence[str] = (),
        max_cycles: int | None = None,
    ) -> None:
        self.point, self.op, self.zero_masks, self._public = point, op, zero_masks, public
        self.title = f"{point}, {op}{', zero masks' if zero_masks else ''}"
        self._oracle = oracle = point.scheme.oracle
        self.max_cycles = point.simulator(max_cycles).max_cycles
        with point.blamed():
            self.image, self._fixed = point.image([op]), next(trials(point.scheme, op))
        if zero_masks and not oracle.interface.is_masked(self.image, op):
            raise InputError(f"--zero-masks needs masks, and {op} of {point} has none")
        if self._fixed.takes_the_key and not oracle.takes_any_input and oracle.runs < 2:
            raise InputError(f"the random set of {op} needs other keys, and the known answers have only one")
        self._coin_bytes = len(self._fixed.coins) * (1 if oracle.is_reference else _COINS_TO_SPARE)
        if op == "verify":
            self.remark = (
                "verify has no secret, so the two sets are the same, and only its toggles tell anything."
            )
        elif self._fixed.takes_the_key and not self._fixed.keeps_public_fields:
            self.remark = "The random set has whole other keys, so their public parts differ too."
        elif not oracle.takes_any_input:
            self.remark = "Only the outputs of the fixed set are checked, as the file knows no others."

    def names(self) -> dict[str, object]:
        scheme, soc, impl = self.point.scheme, self.point.soc, self.point.impl
        return {
            "scheme": scheme.name,
            "impl": impl.label,
            "op": self.op,
            "zero_masks": self.zero_masks,
            "extension": results.extension_names(soc, impl.folders(scheme, soc)),
            "compiler": impl.compilation.description,
            "flags": " ".join([*impl.compilation.flags, *(f"-D{each}" for each in impl.defines)]) or None,
        }

    def provenance(self) -> dict[str, Any]:
        impl = self.point.impl
        return super().provenance() | folder_provenance([impl.folder] if isinstance(impl, FolderImpl) else [])

    def runs(self, rng: np.random.Generator, fixed: Flags) -> Runs:
        secrets, masks = (random.Random(rng.bytes(16)).randbytes for _ in range(2))
        planned = [(self._fixed, self._fixed.coins) if each else self._random(secrets) for each in fixed]
        calls = [
            self._invocation(trial, coins, bytes if self.zero_masks else masks) for trial, coins in planned
        ]
        function, arguments, coins = calls[0]
        shape = Shape(function, tuple(map(_kind, arguments)), len(coins or b""))
        inputs = b"".join(b"".join([*map(_input, call.arguments), call.coins or b""]) for call in calls)

        def check(values: NDArray[np.int32], outputs: list[Bytes]) -> None:
            for number, (trial, _) in enumerate(planned):
                value = (
                    0 if self.image.address(function) in self.image.without_status else int(values[number])
                )
                call = Call(function, value, [each[number].tobytes() for each in outputs], 0, 0, 0, 0, b"", 0)
                if trial.reply:
                    with blamed_on(f"a trace of the {'fixed' if fixed[number] else 'random'} set"):
                        self._oracle.require_alike(self.op, call, trial.reply)

        return Runs(shape, np.frombuffer(inputs, np.uint8).reshape(len(fixed), -1), check)

    def require_public_lengths(self, difference: str) -> None:
        try:
            leaks.check(self.point, public=self._public, max_cycles=self.max_cycles, ops=[self.op])
        except ResultError as error:
            raise ResultError(
                f"{difference} No public grounds align them, as `leaks` finds this in {error}"
            ) from error

    def _random(self, draw: Draw) -> tuple[Trial, bytes]:
        """A run of the random set, with its coins."""
        oracle, fixed = self._oracle, self._fixed
        if self.op == "verify":
            return fixed, fixed.coins
        with oracle.blamed():
            inputs = {**fixed.inputs}
            if fixed.takes_the_key:
                inputs["sk"] = fixed.key_with_secrets_of(self._other_key(draw))
            if not oracle.takes_any_input:
                return replace(fixed, inputs=inputs, reply=None), draw(self._coin_bytes)
            reply = oracle.reply(self.op, inputs, draw if self.op != "decaps" else None)
        return replace(fixed, inputs=inputs, reply=reply), reply.coins

    def _other_key(self, draw: Draw) -> bytes:
        if self._oracle.takes_any_input:
            return self._oracle.reply("keygen", {}, draw).values["sk"]
        return self._oracle.known(1 + int.from_bytes(draw(4)) % (self._oracle.runs - 1))["sk"]

    def _invocation(self, trial: Trial, coins: bytes, masks: Draw) -> Invocation:
        if len(coins) > self._coin_bytes:
            raise InputError(
                f"{self.title}: one run draws {len(self._fixed.coins):,} random bytes and another "
                f"{len(coins):,}, which is too many more to compare their traces"
            )
        padded = coins.ljust(self._coin_bytes, b"\0")
        return self._oracle.interface.invocation(self.image, self.op, trial.inputs, padded, masks=masks)


def _kind(argument: int | bytes | In | InOut | Out) -> In | InOut | Out | None:
    if isinstance(argument, In | InOut):
        return replace(argument, data=bytes(len(argument.data)))
    return (
        argument
        if isinstance(argument, Out)
        else None
        if isinstance(argument, int)
        else In(bytes(len(argument)))
    )


def _input(argument: int | bytes | In | InOut | Out) -> bytes:
    if isinstance(argument, int):
        return argument.to_bytes(4, "little")
    return argument if isinstance(argument, bytes) else b"" if isinstance(argument, Out) else argument.data
