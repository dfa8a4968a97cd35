"""An interface says what a scheme's operations are, their sizes, and how they are called."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from vexsaber.build.image import Image
from vexsaber.schemes.cases import expect
from vexsaber.schemes.masking import BLOCK_BYTES, DECAPSULATE, Masking, xor
from vexsaber.support.errors import ResultError
from vexsaber.targets import Argument, Call, In, InOut, Out, Session
from vexsaber.targets.arguments import staggered

KEM_OPS = ("keygen", "encaps", "decaps")
SIGNATURE_OPS = ("keygen", "sign", "verify")
# NIST's macro for the size of each value.
KEY_MACROS = {"pk": "CRYPTO_PUBLICKEYBYTES", "sk": "CRYPTO_SECRETKEYBYTES"}
KEM_MACROS = {**KEY_MACROS, "ct": "CRYPTO_CIPHERTEXTBYTES", "ss": "CRYPTO_BYTES"}
SIGNATURE_MACROS = {**KEY_MACROS, "signature": "CRYPTO_BYTES"}
_SIZE_T = Out(4)
_FIXED_OUTPUTS = {"keygen": ("pk", "sk"), "encaps": ("ct", "ss"), "decaps": ("ss",)}
_FIXED_INPUTS = {"keygen": (), "encaps": ("pk",), "decaps": ("ct", "sk")}

Values = Mapping[str, bytes]  # by the names pk, sk, ct, ss, message, context and signature
Draw = Callable[[int], bytes]  # gives that many random bytes


class Parameter(Enum):
    POINTER = auto()
    LENGTH = auto()
    WIDE_LENGTH = auto()  # of 64 bits, as in NIST's API


class Length(NamedTuple):
    value: int
    is_wide: bool


Passed = In | InOut | Out | Length


class Invocation(NamedTuple):
    function: str
    arguments: Sequence[Argument]
    coins: bytes | None  # for randombytes


def usual_parameters(op: str, function: str) -> list[Parameter]:
    """Those of our own functions, and of PQClean's."""
    pointer, sized = [Parameter.POINTER], [Parameter.POINTER, Parameter.LENGTH]
    if op in _FIXED_OUTPUTS:
        return pointer * len(_FIXED_OUTPUTS[op] + _FIXED_INPUTS[op])
    first = sized if op == "verify" and not function.endswith("open") else pointer * 2
    context = sized if function.endswith("_ctx") else []
    return first + sized + context + pointer


@dataclass(frozen=True)
class Interface:
    functions: Mapping[str, str]  # by operation, in their order
    sizes: Mapping[str, int]  # by the names of the values
    parameters: Mapping[str, Sequence[Parameter]]  # by operation
    length_output: Out | InOut = _SIZE_T  # where signing puts the signature's length
    may_have_derand: bool = True  # a twin of a function, which takes its coins as a last argument
    masking: Masking | None = None  # for an implementation that has the masked functions

    @classmethod
    def usual(cls, functions: Mapping[str, str], sizes: Mapping[str, int]) -> "Interface":
        return cls(functions, sizes, {op: usual_parameters(op, name) for op, name in functions.items()})

    @property
    def ops(self) -> tuple[str, ...]:
        return tuple(self.functions)

    @property
    def is_kem(self) -> bool:
        return self.ops == KEM_OPS

    @property
    def is_attached(self) -> bool:
        """Whether signing gives a signed message, which then stands for the signature everywhere."""
        return self.has_signature_length and self.parameters["verify"][1] is Parameter.POINTER

    @property
    def has_signature_length(self) -> bool:
        return len(self.parameters.get("verify", ())) % 2 == 1

    @property
    def macros(self) -> dict[str, int]:
        """The sizes under NIST's names."""
        names = KEM_MACROS if self.is_kem else SIGNATURE_MACROS
        return {macro: self.sizes[name] for name, macro in names.items()}

    def derand_form(self, image: Image, op: str) -> str | None:
        function = f"{self.functions[op]}_derand"
        return function if self.may_have_derand and function in image.symbols else None

    def is_masked(self, image: Image, op: str) -> bool:
        return op == "decaps" and self.masking is not None and DECAPSULATE in image.symbols

    def invocation(
        self,
        image: Image,
        op: str,
        inputs: Values,
        coins: bytes = b"",
        misalign: int = 0,
        *,
        derand: bool = True,
        masks: Draw | None = None,
    ) -> Invocation:
        """The coins go to the `_derand` form if there is one and it is wanted, and else to randombytes.

        A masked function gets its key's shares and its own coins from `masks`, or else from the ciphertext.
        """
        offsets = staggered(misalign)
        if self.masking and self.is_masked(image, op):
            masks = masks or random.Random(inputs["ct"]).randbytes
            shares, ct = Out(2 * BLOCK_BYTES, next(offsets)), In(inputs["ct"], next(offsets))
            key = InOut(self.masking.split(inputs["sk"], masks), next(offsets))
            return Invocation(DECAPSULATE, [shares, ct, key], masks(BLOCK_BYTES))
        words: list[Argument] = []
        for argument in self.arguments(op, inputs, offsets):
            if not isinstance(argument, Length):
                words.append(argument)
            else:
                words += [argument.value, 0] if argument.is_wide else [argument.value]
        if op in self.ops[:2] and derand and (function := self.derand_form(image, op)):
            return Invocation(function, [*words, In(coins, next(offsets))], None)
        return Invocation(self.functions[op], words, coins)

    def call(
        self,
        session: Session,
        op: str,
        inputs: Values,
        coins: bytes = b"",
        misalign: int = 0,
        *,
        derand: bool = True,
    ) -> Call:
        """Its outputs are those of the standard function, even if a masked one has run."""
        function, arguments, drawn = self.invocation(
            session.image, op, inputs, coins, misalign, derand=derand
        )
        call = session.call(function, *arguments, coins=drawn)
        if self.masking and function == DECAPSULATE:
            key = arguments[-1]
            assert isinstance(key, InOut)
            self.masking.require_refreshed(key.data, call)
        return _recombined(call)

    def arguments(self, op: str, inputs: Values, offsets: Iterator[int]) -> list[Passed]:
        return [
            Length(value, parameter is Parameter.WIDE_LENGTH) if isinstance(value, int) else value
            for value, parameter in zip(self._values(op, inputs, offsets), self.parameters[op], strict=True)
        ]

    def results(self, op: str, status: int, outputs: Sequence[bytes]) -> Values:
        """The buffers that a call wrote, by name."""
        if op in _FIXED_OUTPUTS:
            return dict(zip(_FIXED_OUTPUTS[op], outputs, strict=True))
        if status != 0 or not outputs:
            return {}
        name, content = "signature" if op == "sign" else "message", outputs[0]
        length = int.from_bytes(outputs[1], "little") if len(outputs) > 1 else len(content)
        if length > len(content):
            raise ResultError(f"the {name} from {op} has the length {length:,}, in {len(content):,} bytes")
        return {name: content[:length]}

    def successful(self, op: str, call: Call) -> Values:
        """The results of a call that must succeed."""
        expect(f"the status of {op}", call.value, 0)
        return self.results(op, call.value, _recombined(call).outputs)

    def _values(self, op: str, inputs: Values, offsets: Iterator[int]) -> Sequence[In | InOut | Out | int]:
        def output(size: int) -> Out:
            return Out(size, next(offsets))

        def given(name: str) -> In:
            return In(inputs[name], next(offsets))

        if op in _FIXED_OUTPUTS:
            return *(output(self.sizes[name]) for name in _FIXED_OUTPUTS[op]), *map(given, _FIXED_INPUTS[op])
        count, message, text = len(self.parameters[op]), inputs["message"], inputs.get("context", b"")
        has_length = count % 2 == 1
        context: list[In | int] = [In(text), len(text)] if count > 5 else []
        if op == "sign":
            signature = output(self.sizes["signature"] + (len(message) if self.is_attached else 0))
            length = [self.length_output] if has_length else []
            return signature, *length, given("message"), len(message), *context, given("sk")
        size = len(inputs["signature"])
        if self.is_attached:
            return output(size), self.length_output, given("signature"), size, *context, given("pk")
        signed: list[In | int] = [given("signature"), size] if has_length else [given("signature")]
        return *signed, given("message"), len(message), *context, given("pk")


def _recombined(call: Call) -> Call:
    if call.function != DECAPSULATE or len(call.outputs) == 1:
        return call
    shares, _ = call.outputs
    return replace(call, outputs=[xor(shares[:BLOCK_BYTES], shares[BLOCK_BYTES:])])
