"""Name the instruction at which two runs first look different."""

from collections.abc import Sequence

from vexsaber.build.image import Image
from vexsaber.isa.encoding import disassemble
from vexsaber.targets.observation import Moment


def describe(one: Sequence[Moment], other: Sequence[Moment], first_cycle: int, image: Image) -> str:
    """Both sequences start at `first_cycle`, before the difference."""
    shared = min(len(one), len(other))
    at = next((n for n in range(shared) if one[n] != other[n]), shared - 1)
    a, b = one[at], other[at]

    def executing(cycle: int) -> int:
        return next((moment.execute_pc for moment in one[cycle::-1] if moment.execute_pc), 0)

    def instruction(pc: int) -> str:
        return disassemble(image.soc.isa, image.word_at(pc) or 0, pc)

    # From the oldest instruction in the pipeline to the youngest.
    if a.retired_pc == b.retired_pc and a.operands != b.operands:
        pc = a.retired_pc
        if instruction(pc).startswith(("div", "rem")):
            what = f"it divides {_division(a)} or {_division(b)}, and most dividers take varying time"
        else:
            what = f"the data address has the base {a.operands[0]:#010x} or {b.operands[0]:#010x}"
    elif a.bank_addresses != b.bank_addresses and any(a.bank_addresses) and any(b.bank_addresses):
        pc = executing(at)
        what = f"the data address is {_data_addresses(a)} or {_data_addresses(b)}"
    elif a.bank_addresses == b.bank_addresses and a.write_masks != b.write_masks:
        pc = executing(at)
        what = f"the data address is one byte or another at {_data_addresses(a)}"
    elif a.fetch_address != b.fetch_address:
        pc = executing(max(at - 1, 0))  # a branch redirects fetch a cycle after it leaves execute
        what = f"the fetch address is {a.fetch_address:#010x} or {b.fetch_address:#010x}"
    elif a.execute_pc != b.execute_pc:  # a short branch, whose target was being fetched anyway
        pc = executing(max(at - 1, 0))
        what = "the next instruction is executed in one run only"
    else:
        pc = executing(at)
        what = "the runs differ in timing"
    return f"in cycle {first_cycle + at:,}, at {image.locate(pc)}, `{instruction(pc)}`, {what}"


def _division(moment: Moment) -> str:
    dividend, divisor = moment.operands
    return f"{dividend:#x} by {divisor:#x}"


def _data_addresses(moment: Moment) -> str:
    return "/".join(f"{address:#010x}" for address in moment.bank_addresses if address)
