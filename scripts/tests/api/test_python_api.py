"""The names that `import vexsaber` offers."""

import array
import ast
import hashlib
import inspect
import json
import pkgutil
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import toy_folders as toys
from support import FULL, SCHEMES
from support import vexsaber as command
from typer.main import get_command

import figures
import vexsaber
from vexsaber import InputError, Out, ResultError
from vexsaber.cli import app
from vexsaber.fpga.boards import BOARDS, Area
from vexsaber.fpga.design import Design
from vexsaber.fpga.rows import synthesized
from vexsaber.results import rtl_digest
from vexsaber.schemes.outside.settings import LISTS, SINGLES
from vexsaber.support.paths import PACKAGE, ROOT

MANUAL = (ROOT / "docs" / "python.md").read_text()
SOURCE = r"""
#include <stdint.h>
#include <stdio.h>

int32_t scale(int16_t *out, const int16_t *in, int count, int factor) {
    int32_t sum = 0;
    for (int i = 0; i < count; i++) sum += out[i] = in[i] * factor;
    return sum;
}
int count_calls(void) { static int calls; return ++calls; }
int spin(void) { for (;;) __asm__ volatile(""); }
int main(void) { puts("Hello"); }
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "mine.c").write_text(SOURCE)
    return tmp_path / "mine.c"


@pytest.fixture
def program(source):
    with vexsaber.build_program(source, max_cycles=100_000) as built:
        yield built


@pytest.fixture(scope="module")
def rows():
    return vexsaber.bench(scheme="saber", soc="full")


def test_every_name_is_typed_and_documented_and_hides_no_module():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text())
    assert {alias.asname for line in stub.body for alias in line.names} == set(vexsaber.__all__)
    assert not {module.name for module in pkgutil.iter_modules(vexsaber.__path__)} & set(vexsaber.__all__)
    for name in vexsaber.__all__:
        assert getattr(vexsaber, name).__doc__.strip().endswith("."), name  # unlike a dataclass's default
        assert re.search(rf"`{name}\b", MANUAL), name
        if inspect.isfunction(function := getattr(vexsaber, name)):
            assert {*inspect.signature(function).parameters, "return"} == set(function.__annotations__)


# The options that a function leaves to another of the API, and the parameters that have other names.
ELSEWHERE = {"--set", "--with", "--json"}
RENAMED = {"--no-dsp": "dsp", "-o": "out"}
FUNCTIONS = {name: name for name in ("bench", "kat", "leaks", "power", "run", "synth")}
FUNCTIONS["build"] = "build_program"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_every_option_of_its_command(name):
    parameters = inspect.signature(getattr(vexsaber, FUNCTIONS[name])).parameters
    taken = {*parameters, *((*LISTS, *SINGLES) if "code_options" in parameters else ())}
    options = {option for each in get_command(app).commands[name].params for option in each.opts} - ELSEWHERE
    wanted = {RENAMED.get(option, option.removeprefix("--").replace("-", "_")) for option in options}
    assert len(wanted) > 5 and wanted - taken == set()


def test_the_manual_names_the_commands_that_have_no_function():
    (sentence,) = re.findall(r"These are commands only: (.*?)\.", MANUAL, re.DOTALL)
    assert set(re.findall("`(.*?)`", sentence)) == get_command(app).commands.keys() - FUNCTIONS.keys()


def test_the_manuals_examples_run(tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "scale.c").write_text(next(text for kind, text in blocks if kind == "c"))
    script = "".join(text for kind, text in blocks if kind == "python" and "synth(" not in text)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "[ 0  3  6  9 12 15 18 21]" in done.stdout


def test_bench_gives_the_rows_of_the_command(rows, tmp_path):
    command("bench", "--soc", "full", "--json", tmp_path / "command.json")
    assert [row.op for row in rows] == ["keygen", "encaps", "decaps"]
    assert rows == vexsaber.load_results(tmp_path / "command.json")
    vexsaber.save_results(rows, str(tmp_path / "api.json"))
    ours, theirs = (json.loads((tmp_path / name).read_text()) for name in ("api.json", "command.json"))
    assert ours["results"] == theirs["results"]
    assert ours["provenance"]["sources"] == theirs["provenance"]["sources"]


def test_cycles_and_area_of_a_soc_name_one_rtl(rows):
    design = Design(FULL, BOARDS["arty-a7-100t"])
    area = synthesized(design, SimpleNamespace(total=Area(1, 1, 1, 1), units={}))
    assert {row.rtl for row in rows} == {area.rtl}
    assert area.rtl not in {rtl_digest(FULL.with_settings([each])) for each in ("beats=4", "ram=512")}
    assert len({(row.run, row.image, row.baseline) for row in rows}) == 1


def test_rows_keep_their_provenance_when_lists_are_cut_and_joined(rows, tmp_path):
    published = vexsaber.load_results(figures.FOLDER / "saber.json")
    vexsaber.save_results(published[2:4] + published[-1:], tmp_path / "part.json")
    whole, part = (
        json.loads(file.read_text()) for file in (figures.FOLDER / "saber.json", tmp_path / "part.json")
    )
    assert part["provenance"] == whole["provenance"]
    assert vexsaber.load_results(tmp_path / "part.json") == published[2:4] + published[-1:]

    vexsaber.save_results([*rows, *published], tmp_path / "both.json")
    assert vexsaber.load_results(tmp_path / "both.json") == [*rows, *published]

    part["provenance"]["tools"]["gcc"] = "older"
    (tmp_path / "part.json").write_text(json.dumps(part))
    with pytest.raises(InputError, match="differ in their provenance"):
        vexsaber.save_results(
            [*rows, *vexsaber.load_results(tmp_path / "part.json")], tmp_path / "mixed.json"
        )
    with pytest.raises(InputError, match="only rows from"):
        vexsaber.save_results([vexsaber.CycleRow(**rows[0].model_dump())], tmp_path / "mixed.json")
    assert not (tmp_path / "mixed.json").exists()


@pytest.mark.slow
def test_synth_gives_rows_that_share_a_file_with_cycles(rows, tmp_path):
    (area,) = vexsaber.synth("base")
    assert (area.soc, area.board, area.source) == ("base", "arty-a7-35t", "synthesis")
    assert area.lut == sum(unit["lut"] for unit in area.units.values())
    vexsaber.save_results([*rows, area], tmp_path / "both.json")
    assert f"{area.lut:,}" in command("report", tmp_path / "both.json")


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"seed": 2}, "needs --route"),
        ({"route": True, "seed": [-1]}, "seed cannot"),
        ({"liberty": "no.lib"}, "no.lib"),
    ],
)
def test_synth_refuses_bad_arguments_before_it_synthesizes(wrong, complaint):
    with pytest.raises(InputError, match=complaint):
        vexsaber.synth("base", **wrong)


def test_kat_reports_what_passed():
    (report,) = vexsaber.kat(limit=2)
    assert (report.title, report.passed) == ("saber on full with toeplitz", 2)
    with pytest.raises(InputError, match="limit cannot be 0"):
        vexsaber.kat(limit=0)


def test_choosing_a_soc():
    assert vexsaber.choose_soc() == FULL
    assert vexsaber.choose_soc("Vector", beats=4, compact=False).label == "vector (compact=off,beats=4)"
    for wrong, complaint in [({"beat": 4}, "unknown setting"), ({"beats": 3}, "beats cannot be")]:
        with pytest.raises(InputError, match=complaint):
            vexsaber.choose_soc("full", **wrong)


@pytest.mark.parametrize(
    "wrong", [{"scheme": "sabre"}, {"soc": "all", "seeds": 0}, {"impl": "none"}], ids=str
)
def test_bench_refuses_bad_arguments(wrong):
    with pytest.raises(InputError):
        vexsaber.bench(**wrong)


def test_a_call_takes_bytes_and_arrays(program):
    values, wanted = array.array("h", [1, -2, 300, 4]), array.array("h", [-3, 6, -900, -12])
    first = program.call("scale", Out(8), values.tobytes(), 4, -3)
    assert (first.value, first.outputs) == (-909, [wanted.tobytes()])

    for out in (bytearray(8), array.array("h", [0] * 4), np.zeros((2, 2), np.int16)):
        call = program.call("scale", out, np.array(values), np.int64(4), -3)
        assert (bytes(out), call.cycles) == (wanted.tobytes(), first.cycles)
    assert program.call("scale", Out(8), values, 2, 1).cycles < first.cycles


def test_an_array_that_is_both_input_and_output_gets_the_result(program):
    values = array.array("h", [1, 2, 3, 4])
    program.call("scale", values, values, 4, -3)
    assert values.tolist() == [-3, -6, -9, -12]


@pytest.mark.parametrize(
    "wrong",
    [[1, 2], "text", 1.5, np.float32(1), 1 << 32, np.zeros(8, np.int16)[::2], np.zeros(4, ">i2"), None],
    ids=repr,
)
def test_an_argument_with_no_clear_bytes_is_refused(program, wrong):
    with pytest.raises(InputError, match="argument 2"):
        program.call("scale", Out(8), wrong, 0, 0)


def test_static_data_lasts_until_a_call_fails(program):
    assert [program.call("count_calls").value for _ in range(2)] == [1, 2]
    with pytest.raises(InputError, match="does not define count_call"):
        program.call("count_call")
    assert program.call("count_calls").value == 3
    with pytest.raises(ResultError, match="scale"):
        program.call("scale", Out(8), bytes(10), 5, 1)
    assert program.call("count_calls").value == 1
    with pytest.raises(ResultError, match="hangs"):
        program.call("spin")


def test_main_is_a_function_like_any_other(program):
    call = program.call("main")
    assert (call.value, call.printed) == (0, b"Hello\n")


def test_a_programs_own_randombytes_gives_the_coins(tmp_path):
    (tmp_path / "rng.c").write_text("""
        void randombytes(unsigned char *out, unsigned long long length) {
            while (length--) *out++ = 5;
            __asm__ volatile("li a0, 9" : : : "a0");
        }
    """)
    scheme = SCHEMES["saber"]
    with vexsaber.build_program(tmp_path / "rng.c", scheme="saber") as built:
        call = built.call("crypto_kem_keypair", Out(scheme.pk_bytes), Out(scheme.sk_bytes))
    assert (call.value, call.outputs) == (0, [*scheme.keygen(bytes([5]) * 96)])


def test_a_schemes_functions_can_be_called_in_the_cycles_that_bench_gives(rows):
    scheme = SCHEMES["saber"]
    answer = scheme.answer(0)
    # Beside another scheme, other words follow each `ret`: see the method in docs/results.md.
    for schemes, prefix, slack in [("saber", "", 0), ("ml-kem-768,saber", "saber_", 2)]:
        with vexsaber.build_program([], scheme=schemes) as library:
            call = library.call(f"{prefix}crypto_kem_dec", Out(32), answer["ct"], answer["sk"])
        assert (call.outputs, call.instructions) == ([answer["ss"]], rows[2].instructions)
        assert abs(call.cycles - rows[2].cycles) <= slack


def test_a_program_takes_the_options_for_your_code(tmp_path):
    body = '#include "far.h"\nint f(void) { return FAR + DEFINED + FLAG; }'
    toys.written(tmp_path, {"f.c": body, "far/far.h": "#define FAR 100"})
    options = {"include": tmp_path / "far", "define": "DEFINED=20", "cflags": "-DFLAG=3"}
    with vexsaber.build_program(tmp_path / "f.c", "base", out=tmp_path / "built", **options) as built:
        assert built.call("f").value == 123
    assert "<f>:" in (tmp_path / "built" / "firmware.lst").read_text()
    with pytest.raises(InputError, match="no-such-cc"):
        vexsaber.build_program(tmp_path / "f.c", "base", compiler="no-such-cc", **options)


def test_a_folder_can_be_called_alone_or_through_a_program(tmp_path):
    folder = toys.pqclean(tmp_path / "toy")
    body = '#include "params.h"\nint KEYGEN();\nint f(void *pk, void *sk) { return KEYGEN(pk, sk); }'
    toys.written(tmp_path, {"f.c": body})
    coins = bytes(range(16))
    for files, function in ([tmp_path / "f.c"], "f"), ([], "PQCLEAN_TOY_crypto_kem_keypair"):
        with vexsaber.build_program(files, "base", scheme="any", impl_dir=folder) as built:
            call = built.call(function, Out(16), Out(32), coins=coins)
        assert call.outputs[0] == hashlib.shake_256(coins).digest(16)


def test_run_gives_the_output_the_regions_and_the_recordings(tmp_path):
    main = 'vx_region_begin("greet"); puts("Hello"); vx_region_end(); return STATUS;'
    text = f'#include <stdio.h>\n#include "platform/platform.h"\nint main(void) {{ {main} }}'
    file = toys.written(tmp_path, {"main.c": text}) / "main.c"
    recordings = {"trace": tmp_path / "trace.txt", "flame": tmp_path / "stacks.txt"}
    done = vexsaber.run(file, "base", define="STATUS=0", lines=True, **recordings)
    assert (done.status, done.printed, [row.op for row in done.rows]) == (0, b"Hello\n", ["greet"])
    assert sum(done.lines.values()) == sum(done.profile.kinds.values()) > done.rows[0].cycles
    assert all("main" in each.read_text() for each in recordings.values())
    vexsaber.save_results(done.rows, tmp_path / "regions.json")

    failed = vexsaber.run(file, "base", define="STATUS=3", lockstep=True)
    assert (failed.status, failed.rows) == (3, []) and "match the model" in failed.remarks[0]
    with pytest.raises(ResultError) as trapped:
        vexsaber.run(file, "base", define="STATUS=*(volatile int *)4")
    assert "Hello" in trapped.value.__notes__[0]
    with pytest.raises(InputError, match="would overwrite"):
        vexsaber.run(file, "base", trace=file)
