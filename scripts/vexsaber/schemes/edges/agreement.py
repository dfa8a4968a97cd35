"""Hold the firmware against the reference, on any input."""

from vexsaber.schemes.cases import expect
from vexsaber.schemes.interface import Values
from vexsaber.schemes.referenced import Referenced
from vexsaber.targets import Session


def agree(scheme: Referenced, session: Session, op: str, inputs: Values, coins: bytes = b"") -> Values:
    """Returns the inputs and the outputs, for the next operation."""
    right = scheme.compute(op, inputs, coins)
    call = scheme.interface.call(session, op, inputs, coins)
    if op == "verify":
        expect("the acceptance by verify", call.value == 0, right.status == 0)
    else:
        scheme.oracle.require_alike(op, call, right)
    return {**inputs, **right.values}
