"""Lay out state as a processor likes it. The accesses stay the same."""

import re

_LANE = r"part_(\d+)_lane_(\d+)"
_LANE_DECLARATION = re.compile(rf"^.* {_LANE} \[0:(\d+)\];\n", re.MULTILINE)
_LANE_ACCESS = re.compile(rf"\b{_LANE}\[(\w+)\]")
_READ_DECLARATION = re.compile(rf"^  reg .* {_LANE}_spinal_(port\d);\n", re.MULTILINE)
_READ_REGISTER = re.compile(rf"\b{_LANE}_spinal_(port\d)")
_WRITE = re.compile(r"^( +part_\d+\[.*\]) <= ", re.MULTILINE)
_BANKS = _WORD_BYTES = 4


def with_lanes_as_words(ram: str) -> str:
    """The RAM's lanes become one array of words for each part, and each bank's read registers a word.

    Apart, the 16 bytes of a row lie a power of two from each other, and evict one another from a cache.
    A store takes effect at once, which spares a flag for each lane. So it must follow the fetch in one
    process, as it does after `with_guards`.
    """

    def memory(lane: re.Match[str]) -> str:
        return (
            f"  reg [31:0] part_{lane[1]} [0:{_BANKS * (int(lane[3]) + 1) - 1}];\n" if lane[2] == "0" else ""
        )

    def register(lane: re.Match[str]) -> str:
        bank, byte = divmod(int(lane[2]), _WORD_BYTES)
        return f"  reg [31:0] part_{lane[1]}_bank_{bank}_{lane[3]};\n" if byte == 0 else ""

    def memory_byte(lane: re.Match[str]) -> str:
        bank, byte = divmod(int(lane[2]), _WORD_BYTES)
        return f"part_{lane[1]}[{{{lane[3]}, 2'd{bank}}}][{8 * byte} +: 8]"

    def register_byte(lane: re.Match[str]) -> str:
        bank, byte = divmod(int(lane[2]), _WORD_BYTES)
        return f"part_{lane[1]}_bank_{bank}_{lane[3]}[{8 * byte} +: 8]"

    ram = _READ_DECLARATION.sub(register, _LANE_DECLARATION.sub(memory, ram))
    ram = _READ_REGISTER.sub(register_byte, _LANE_ACCESS.sub(memory_byte, ram))
    return _WRITE.sub(r"\1 = ", ram)
