"""The options for a user's folder, and what is said when a folder does not build."""

import pytest
import toy_folders as toys
import typer
from support import BASE, SCHEMES, edit

from vexsaber.cli import app
from vexsaber.measure.choices import chosen_soc
from vexsaber.measure.comparison import chosen_points
from vexsaber.schemes.outside import listing
from vexsaber.schemes.outside.building import Build, folder_digest
from vexsaber.schemes.outside.functions import find_functions
from vexsaber.schemes.outside.images import image_of, linked
from vexsaber.schemes.outside.settings import Folder, chosen_code
from vexsaber.schemes.outside.sizes import read_interface
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir

COMMANDS = typer.main.get_command(app).commands


def build(folder, **options):
    built = Build(*chosen_code(folder, **options).folders, BASE)
    return linked(built, read_interface(built)[0].functions.values())


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_drops_a_repeated_option_silently(name, capsys):
    for option in COMMANDS[name].params:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            words = [option.opts[0], "1", f"{option.opts[0]}=2"]
            COMMANDS[name].make_context(name, words, resilient_parsing=True)
            assert f"{option.opts[0]} takes one value, but is given 1 and 2" in capsys.readouterr().err


def test_a_value_may_be_repeated_but_not_contradicted_unnoticed(tmp_path, capsys):
    assert COMMANDS["bench"].make_context("bench", ["--seeds", "3", "--seeds", "3"]).params["seeds"] == 3
    assert chosen_soc("full", ["beats=4", "beats=4"]).beats == 4
    assert capsys.readouterr().err == ""
    assert COMMANDS["bench"].make_context("bench", ["--seeds", "3", "--seeds", "4"]).params["seeds"] == 4
    assert chosen_soc("full", ["beats=1", "beats = 4"]).beats == 4
    assert "--set gives beats both 1 and 4" in capsys.readouterr().err
    with pytest.raises(InputError, match="--define gives K two values"):
        chosen_code(tmp_path, define=["K=2", "K=3"])


@pytest.mark.parametrize("name", ["kat", "leaks", "sweep"])
def test_the_commands_share_the_options(name):
    shared = {
        "impl_dir",
        "define",
        "include",
        "source",
        "exclude",
        "cflags",
        "compiler",
        "keccak",
        "reference",
    }
    assert shared <= {option.name for option in COMMANDS[name].params}


def test_folders_add_up_and_keep_apart(tmp_path):
    folders = [
        toys.written(tmp_path / name, {"a.c": ""}) for name in ("x/ref", "y/ref", "other", "x/../x/ref")
    ]
    points = chosen_points("saber", [BASE], None, chosen_code(folders))
    assert [point.impl.label for point in points] == ["x/ref/", "y/ref/", "other/"]


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n").replace("def", "Def")]
)
def test_a_file_of_folders(tmp_path, saved):
    text = '[small]\nfolder = "toy"\ndefine = ["K=2"]\ninclude = "toy"\ncflags = "-Os -I toy"\n'
    toys.written(tmp_path, {"toy/a.c": "", "builds.toml": saved(text)})
    (folder,) = chosen_code(tmp_path / "builds.toml", define="FAST", cflags="-g").folders
    assert (folder.name, folder.defines, folder.includes) == ("small", ("K=2", "FAST"), (tmp_path / "toy",))
    assert folder.compilation.flags == ("-Os", f"-I{tmp_path / 'toy'}", "-g")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "lists no folder"),
        ("[a", "builds.toml: Expected"),
        ('folder = "."', "must be a table"),
        ('[a]\nfolder = "gone"', "there is no folder"),
        ('[a]\nfolder = "."\ndefines = "K"', r"\[a\] defines is unknown"),
        ('[a]\nfolder = "."\ndefine = 2', "takes a string"),
        ('[a]\nfolder = "."\nkeccak = "ours"', "two values of keccak"),
    ],
)
def test_a_wrong_file_of_folders(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        chosen_code(toys.written(tmp_path, {"builds.toml": text}) / "builds.toml", keccak="theirs")


@pytest.mark.parametrize(
    ("scheme", "options", "complaint"),
    [
        ("any", {"impl_dir": None}, "needs --impl-dir"),
        ("saber", {"impl_dir": None, "define": "K"}, "--define is for a folder"),
        ("saber", {"op": "keygen"}, "--op needs --scheme any"),
        ("saber", {"reference": "."}, "--reference needs --scheme any"),
        ("any", {"define": "-DK"}, "takes NAME or NAME=VALUE"),
        ("any", {"function": "open=f"}, "takes OP=NAME"),
        ("any", {"cflags": "-O3 '"}, "No closing quotation"),
        ("any", {"cflags": "-flto"}, "cannot take -flto"),
        ("any", {"cflags": "-O3 -S"}, "cannot take -S"),
        ("any", {"source": "gone.c"}, "--source: there is no file"),
        ("any", {"compiler": "cc"}, "neither Clang nor a GCC for RISC-V"),
        ("any", {"compiler": "no-such-compiler"}, "is missing"),
    ],
)
def test_an_option_that_would_idle_or_is_wrong(tmp_path, scheme, options, complaint):
    with pytest.raises(InputError, match=complaint):
        chosen_points(scheme, [BASE], None, chosen_code(**{"impl_dir": toys.pqclean(tmp_path), **options}))


def test_too_many_files_and_a_loop_of_links(tmp_path, monkeypatch):
    folder = toys.written(tmp_path / "toy", {"a.c": "", "sub/b.c": "", "skipped/c.c": ""})
    (folder / "sub" / "up").symlink_to(tmp_path)
    (chosen,) = chosen_code(folder, exclude="skipped/").folders
    assert listing.listing(chosen).deeper == [folder / "sub" / "b.c"]
    monkeypatch.setattr(listing, "MOST_FILES", 1)
    with pytest.raises(InputError, match="more than 1 files"):
        listing.listing(chosen)


def test_a_pattern_ignores_the_folders_above(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = toys.written(tmp_path / "latest", {"a.c": "", "test.c": "", "avx/b.c": "", "arm/c.c": ""})
    (chosen,) = chosen_code("latest", exclude=["*test*", "*/avx/*", "latest/arm"]).folders
    found = listing.listing(chosen)
    assert [*found.top, *found.deeper] == [folder / "a.c"]


def test_a_pattern_that_matches_nothing_is_named(tmp_path, capsys):
    one = toys.written(tmp_path / "one", {"a.c": "", "avx2/b.c": ""})
    other = toys.written(tmp_path / "other", {"a.c": "", "deep/neon.c": ""})
    patterns = [f"--exclude={each}" for each in ("avx2/", "neon.c", "axv2")]
    words = ["--scheme=any", f"--impl-dir={one}", f"--impl-dir={other}", *patterns]
    with pytest.raises(InputError, match="defines neither"):
        app(["bench", *words], standalone_mode=False)
    warnings = [line for line in capsys.readouterr().err.splitlines() if line.startswith("warning")]
    assert warnings == ["warning: --exclude axv2 matches no file or subfolder"]


def test_the_digest_has_what_is_included_from_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = '#include "../be $ide/a.h"\n#include "deep/c.inc"\n#include <d.h>\n#include CHOSEN\n'
    names = ["be $ide/b.h", "common/deep/c.inc", "flagged/d.h", "first.h", "chosen.h", "macros.s"]
    files = {"toy/kem.c": source, "toy/ntt.s": '.include "../macros.s"\n', "be $ide/a.h": '#include "b.h"\n'}
    toys.written(tmp_path, dict.fromkeys(names, "") | files)
    options = {"cflags": "-isystem flagged -include first.h", "define": 'CHOSEN="../chosen.h"'}
    (folder,) = chosen_code("toy", include="common", **options).folders
    digests = {folder_digest(folder)}
    for name in names:
        (tmp_path / name).write_text("/* changed */\n")
        digests.add(folder_digest(folder))
    assert len(digests) == 1 + len(names)


def test_the_compiler_says_which_files_are_the_scheme(tmp_path):
    files = {
        "self_test.c": "int checked;\n#ifdef TEST\nint main(void) { return 0; }\n#endif\n",
        "speed.c": "#define PROGRAM int main\nPROGRAM(void) { return 0; }\n",
        "outer.c": '#define INNER "inner.c"\n#include INNER\n',
        "inner.c": "int defined_once = 1;\n",
        "outer.s": '.include "inner.s"\n',
        "inner.s": ".global once\nonce: ret\n",
    }
    units = Build(Folder.at(toys.written(tmp_path, files)), BASE).units([])
    assert [unit.source.name for unit in units] == ["outer.c", "outer.s", "self_test.c"]


def test_a_table_cannot_take_the_name_of_our_implementation(tmp_path):
    code = chosen_code(toys.written(tmp_path, {"builds.toml": '[ref]\nfolder = "."'}) / "builds.toml")
    with pytest.raises(InputError, match=r"the table \[ref\] needs another name"):
        chosen_points("saber", [BASE], None, code)


def test_our_helper_never_stands_in_for_a_broken_one(tmp_path):
    folder = toys.native(tmp_path)
    edit(folder / "src" / "fips202" / "fips202.c", "#include", '#include "config.h"\n#include')
    with pytest.raises(InputError, match=r"(?s)fips202\.c:\d+.*config\.h.*--include DIR"):
        build(folder)


def test_which_functions_are_the_scheme(tmp_path):
    def found(names, **options):
        functions = find_functions(*chosen_code(tmp_path, **options).folders, set(names.split()))
        return functions and " ".join(functions.by_op.values())

    two = "a_keypair a_enc a_dec b_keygen b_encaps b_decaps"
    with pytest.raises(
        InputError, match=r"several schemes: a_keypair, b_keygen\. Choose one with --function"
    ):
        found(two)
    assert found(two, function="keygen=b_keygen") == "b_keygen b_encaps b_decaps"
    assert found("x y z", function=["keygen=x", "sign=y", "verify=z"]) == "x y z"
    assert found("d d_keypair d_open d_signature d_verify") == "d_keypair d_signature d_verify"
    assert found("d d_keypair d_open") == "d_keypair d d_open"
    assert found("a_keypair a_enc") is None


def adding(files):
    return lambda folder: toys.written(folder, files)


def moving(name, place):
    def move(folder):
        (folder / place).mkdir(exist_ok=True)
        (folder / name).rename(folder / place / name)

    return move


def in_subfolders(*texts):
    def move(folder):
        (folder / "rng.c").unlink()
        toys.written(folder, {f"v{number}/pad.c": text for number, text in enumerate(texts)})

    return move


PAD = toys.toy("pad.c")


@pytest.mark.parametrize(
    ("change", "options", "complaint"),
    [
        (adding({"avx.c": "#include <immintrin.h>"}), {}, r"(?s)toy/avx\.c:1.*--exclude avx\.c"),
        (moving("params.h", "../common"), {}, r"--include \S+/common would add"),
        (moving("rng.c", ".."), {}, r"toy/kem\.c needs add_pad, .* --source FILE"),
        (adding({"a.c": PAD, "b.c": PAD}), {}, r"both \S+/a\.c and \S+/b\.c define add_pad.* --exclude"),
        (in_subfolders(PAD, PAD), {}, r"each of \S+/v0/pad\.c, \S+/v1/pad\.c\. Choose one with --source"),
        (in_subfolders(PAD + "}"), {}, r"toy/v0/pad\.c:\d+"),
        (moving("api.h", ".."), {}, "no header in .* --header FILE"),
        (lambda folder: edit(folder / "api.h", "* 16", "* LEVEL"), {}, r"toy/api\.h does not .* --define"),
        (adding({}), {"function": "encaps=wrap"}, "--function names wrap"),
        (adding({}), {"cflags": "-march=rv32imc"}, r"toy/kem\.c has compressed instructions"),
    ],
)
def test_an_error_names_the_users_file_and_an_option(tmp_path, change, options, complaint):
    folder = toys.pqclean(tmp_path / "toy")
    change(folder)
    with pytest.raises(InputError, match=complaint) as raised:
        build(folder, **options)
    assert str(cache_dir()) not in str(raised.value).replace(str(cache_dir() / "logs"), "")


def test_a_subfolder_may_replace_a_weak_function(tmp_path):
    folder = toys.pqclean(tmp_path)
    edit(folder / "kem.c", "void add_pad(", "__attribute__((weak)) void add_pad() {}\n// (")
    moving("rng.c", "fast")(folder)
    assert folder / "fast" / "rng.c" in [unit.source for unit in Build(Folder.at(folder), BASE).units([])]


@pytest.mark.parametrize(("name", "text"), [("pad.c", PAD + "}"), ("pad.S", "add_pad:\n  rte\n")])
def test_a_weak_function_is_not_measured_because_its_replacement_is_broken(tmp_path, name, text):
    folder = toys.pqclean(tmp_path)
    edit(folder / "kem.c", "void add_pad(", "__attribute__((weak)) void add_pad() {}\n// (")
    (folder / "rng.c").unlink()
    toys.written(folder, {f"fast/{name}": text})
    with pytest.raises(InputError, match=rf"(?s)fast/{name}:\d+.*--exclude {name}"):
        Build(Folder.at(folder), BASE).units([])


def test_another_namespace_gets_the_names_of_our_scheme(tmp_path):
    """Only the sizes and the forms matter here."""
    pointers = "char *a, long *b, char *c, long d, char *context, long length, char *key"
    sizes = {"PUBLICKEY": 1312, "SECRETKEY": 2560, "": 2420}
    files = {
        "sign.h": "".join(f"#define CRYPTO_{name}BYTES {size}\n" for name, size in sizes.items()),
        "sign.c": "int d2_keypair(char *pk, char *sk) { return 1; }\n"
        f"int d2_signature({pointers}) {{ return 2; }}\n"
        f"int d2_verify({pointers.replace('*b', 'b')}) {{ return 3; }}\n"
        "int d2_signature_internal(void) { return 4; }\n",
    }
    folder, scheme = Folder.at(toys.written(tmp_path, files)), SCHEMES["ml-dsa-44"]
    symbols = image_of(folder, scheme, BASE).symbols
    assert [symbols[name] for name in scheme.api] == [
        symbols[f"d2_{op}"] for op in ("keypair", "signature", "verify")
    ]
    assert "crypto_sign_signature_internal" not in symbols
    with pytest.raises(InputError, match=r"sign\.h makes CRYPTO_PUBLICKEYBYTES 1312, .* --define"):
        image_of(folder, SCHEMES["ml-dsa-65"], BASE)
    edit(tmp_path / "sign.c", " char *context, long length,", "")
    with pytest.raises(InputError, match=r"d2_signature in .* --scheme any takes other forms"):
        image_of(folder, scheme, BASE)
