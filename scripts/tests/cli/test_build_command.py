"""`vexsaber build`."""

import re

import pytest
from support import EXAMPLES, vexsaber


def definitions(folder):
    return dict(line.split(maxsplit=1) for line in (folder / "replaceable.txt").read_text().splitlines())


def test_an_implementation_and_then_a_program_in_one_folder(tmp_path):
    vexsaber("build", "--scheme", "saber", "--soc", "full", "--out", tmp_path)
    linked = definitions(tmp_path)
    kernel, line = re.fullmatch(r"(kernels/.*):(\d+), generated", linked["saber_round"]).groups()
    assert "saber_round:" in "".join((tmp_path / kernel).read_text().splitlines()[int(line) - 4 : int(line)])
    assert any(re.search(r"sw/saber/\w+\.c:\d+", source) for source in linked.values())
    assert re.search(r"\tkpermute\n", (tmp_path / "firmware.lst").read_text())
    assert "crypto_kem_dec" in (tmp_path / "firmware.map").read_text()

    assert "another use" in vexsaber("build", tmp_path / kernel, "--out", tmp_path, status=2)
    (tmp_path / "kernels" / "mine.S").touch()
    vexsaber("build", EXAMPLES / "vector_sum.c", "--out", tmp_path)
    assert [file.name for file in (tmp_path / "kernels").iterdir()] == ["mine.S"]
    assert re.search(
        r"vx_vmla_hx\(Y, X, factor\);\n.*\tvmla.hx\tv1, v0, a2", (tmp_path / "firmware.lst").read_text()
    )
    assert "= 190" in vexsaber("run", tmp_path / "firmware.elf")


@pytest.mark.slow
def test_a_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "firmware.elf").write_text("mine")
    assert "is not empty" in vexsaber("build", EXAMPLES / "hello.c", "--out", tmp_path, status=2)
    assert (tmp_path / "firmware.elf").read_text() == "mine"
