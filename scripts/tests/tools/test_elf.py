"""Our reader of symbol tables, against that of pyelftools."""

import pytest
from elftools.elf.enums import ENUM_ST_INFO_BIND, ENUM_ST_INFO_TYPE, ENUM_ST_SHNDX
from support import BASE

from vexsaber.build import elf
from vexsaber.build.firmware import Sources, compile_for
from vexsaber.build.native import compile_native

SOURCE = """
static int local[3] = {1};
int common, initialised = 5;
int needed(int *);
__attribute__((weak)) int replaceable(void) { return needed(local); }
"""


@pytest.mark.parametrize("is_native", [False, True])
def test_every_field_of_every_symbol(is_native):
    sources = Sources(generated={"a.c": SOURCE}, flags=["-fcommon"])
    (file,) = compile_native(sources, BASE.path) if is_native else compile_for(BASE, sources)
    wanted = [
        (
            each.name,
            each["st_value"],
            each["st_size"],
            ENUM_ST_INFO_BIND[each["st_info"]["bind"]],
            ENUM_ST_INFO_TYPE[each["st_info"]["type"]],
            ENUM_ST_SHNDX.get(each["st_shndx"], each["st_shndx"]),
        )
        for each in elf.opened(file).get_section_by_name(".symtab").iter_symbols()
    ]
    assert elf.symbols(elf.opened(file)) == wanted
    assert elf.global_symbols([file]) == ({"common", "initialised", "replaceable"}, {"common", "replaceable"})
    assert elf.needed_symbols(file) == {"needed"}
