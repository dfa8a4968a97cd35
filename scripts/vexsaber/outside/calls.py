"""The arguments and the results of each operation, in whichever form a folder has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vexsaber.errors import InputError, ResultError
from vexsaber.outside.building import Build
from vexsaber.outside.interface import Interface, Parameter, parameters_of
from vexsaber.outside.sizes import Sizes, read_sizes
from vexsaber.outside.statuses import void_functions
from vexsaber.targets import Argument, Call, In, InOut, Out, Session

Fields = Mapping[str, bytes]  # by the names pk, sk, ct, ss, message and signature
_POINTER, _LENGTH = Parameter(is_pointer=True, is_wide=False), Parameter(is_pointer=False, is_wide=False)
# How many parameters each may have. Signing has two more with a context, and one less with no length.
_COUNTS = {"keygen": [2], "encaps": [3], "decaps": [3], "sign": [4, 5, 6, 7], "verify": [4, 5, 6, 7]}
_LENGTH_OUT = InOut(bytes(8))  # a size_t of either machine fits, and so does NIST's unsigned long long


class Length(NamedTuple):
    value: int
    is_wide: bool


Passed = In | InOut | Out | Length


@dataclass(frozen=True)
class Api:
    interface: Interface
    sizes: Sizes
    parameters: Mapping[str, Sequence[Parameter]]

    @property
    def ops(self) -> tuple[str, ...]:
        return tuple(self.interface.functions)

    @property
    def is_attached(self) -> bool:
        """Whether signing gives a signed message, which then stands for the signature everywhere."""
        verify = self.parameters.get("verify", ())
        return len(verify) % 2 == 1 and verify[1].is_pointer

    def arguments(self, op: str, inputs: Fields) -> list[Passed]:
        widths = [parameter.is_wide for parameter in self.parameters[op]]
        return [
            Length(value, is_wide) if isinstance(value, int) else value
            for value, is_wide in zip(self._values(op, inputs), widths, strict=True)
        ]

    def results(self, op: str, status: int, outputs: Sequence[bytes]) -> Fields:
        if op == "keygen" or self.interface.is_kem:
            names = {"keygen": ("pk", "sk"), "encaps": ("ct", "ss"), "decaps": ("ss",)}[op]
            return dict(zip(names, outputs, strict=True))
        if status != 0 or not outputs:
            return {}
        name, content = "signature" if op == "sign" else "message", outputs[0]
        length = int.from_bytes(outputs[1], "little") if len(outputs) > 1 else len(content)
        if length > len(content):
            raise ResultError(f"the {name} from {op} has the length {length:,}, in {len(content):,} bytes")
        return {name: content[:length]}

    def call(self, session: Session, op: str, inputs: Fields, coins: bytes | None = None) -> Call:
        """Run it on a SoC, where a wide length takes two words."""
        words: list[Argument] = []
        for argument in self.arguments(op, inputs):
            if not isinstance(argument, Length):
                words.append(argument)
            else:
                words += [argument.value, 0] if argument.is_wide else [argument.value]
        return session.call(self.interface.functions[op], *words, coins=coins)

    def _values(self, op: str, inputs: Fields) -> Sequence[In | InOut | Out | int]:
        size = self.sizes.values
        if op == "keygen":
            return Out(size["CRYPTO_PUBLICKEYBYTES"]), Out(size["CRYPTO_SECRETKEYBYTES"])
        if op == "encaps":
            return Out(size["CRYPTO_CIPHERTEXTBYTES"]), Out(size["CRYPTO_BYTES"]), In(inputs["pk"])
        if op == "decaps":
            return Out(size["CRYPTO_BYTES"]), In(inputs["ct"]), In(inputs["sk"])
        count, message = len(self.parameters[op]), inputs["message"]
        has_length = count % 2 == 1
        context: list[In | int] = [In(b""), 0] if count > 5 else []
        if op == "sign":
            signature = Out(size["CRYPTO_BYTES"] + (len(message) if self.is_attached else 0))
            length = [_LENGTH_OUT] if has_length else []
            return signature, *length, In(message), len(message), *context, In(inputs["sk"])
        signed, key = inputs["signature"], In(inputs["pk"])
        if self.is_attached:
            return Out(len(signed)), _LENGTH_OUT, In(signed), len(signed), *context, key
        return In(signed), *([len(signed)] if has_length else []), In(message), len(message), *context, key


def read_api(build: Build, *, prefers_attached: bool = False) -> Api:
    interface = build.interface(prefers_attached=prefers_attached)
    if not (sizes := read_sizes(build, interface)):
        raise InputError(
            f"no header in {build.folder.path} defines CRYPTO_PUBLICKEYBYTES, with any prefix. Name the "
            "header with --header FILE, or give each size as in --define CRYPTO_PUBLICKEYBYTES=N."
        )
    return Api(interface, sizes, read_parameters(build, interface))


def read_parameters(build: Build, interface: Interface) -> dict[str, Sequence[Parameter]]:
    parameters = {}
    for op, function in interface.functions.items():
        source = build.source_of(function)
        declared = parameters_of(function, build.preprocessed(source)) if source.suffix == ".c" else None
        parameters[op] = declared or _usual_parameters(op, function)
        if len(parameters[op]) not in _COUNTS[op]:
            raise InputError(
                f"{function} in {source} has {len(parameters[op])} parameters, unlike NIST's {op}. "
                f"Name another with --function {op}=NAME."
            )
        if op == "verify" and void_functions(build, build.units([function]), [function]):
            raise InputError(
                f"{function} in {source} returns void, so it cannot reject a signature. "
                "Name one that returns 0 only for a valid signature with --function verify=NAME."
            )
    return parameters


def _usual_parameters(op: str, function: str) -> list[Parameter]:
    """For a function in assembly, or one whose parameters do not show what is a pointer."""
    context = [_POINTER, _LENGTH] if function.endswith("_ctx") else []
    if op == "verify" and not function.endswith("open"):
        return [_POINTER, _LENGTH, _POINTER, _LENGTH, *context, _POINTER]
    if op in ("sign", "verify"):
        return [_POINTER, _POINTER, _POINTER, _LENGTH, *context, _POINTER]
    return [_POINTER] * _COUNTS[op][0]
