"""NIST's .rsp file of a scheme that only its folder describes."""

from pathlib import Path

from vexsaber.reference.drbg import SEED_BYTES
from vexsaber.schemes import rsp
from vexsaber.schemes.interface import Interface
from vexsaber.schemes.oracle import KnownAnswer
from vexsaber.schemes.rsp_fields import Fields

_KEM_KEYS = ("seed", "pk", "sk", "ct", "ss")
_SIGNATURE_KEYS = ("seed", "msg", "pk", "sk", "sm")


def read_answers(file: Path, scheme: str, interface: Interface) -> list[KnownAnswer]:
    records = rsp.read_records(file)
    keys = _KEM_KEYS if interface.is_kem else _SIGNATURE_KEYS
    answers = []
    for record in records:
        fields = Fields(scheme, file, record, dict.fromkeys([*keys, "mlen", "smlen"], ()))
        fields.require(*keys)
        values = {name: fields.data(name, size) for name, size in interface.sizes.items() if name in keys}
        if not interface.is_kem:
            message = fields.sized_input("msg", "mlen")
            signed = fields.data("sm", fields.length("smlen") or fields.size("sm"))
            if not (interface.is_attached or signed.endswith(message)):
                raise fields.error("has a signed message that only crypto_sign gives, which the folder lacks")
            signature = signed if interface.is_attached else signed.removesuffix(message)
            values |= {"message": message, "signature": signature}
        answers.append(KnownAnswer(record.name, fields.data("seed", SEED_BYTES), values))
    rsp.require_whole(records, file)
    return answers
