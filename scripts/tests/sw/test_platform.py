"""What a user's program finds around it: the C library, and a call of its own `randombytes`."""

from dataclasses import replace

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES, make, their_saber, vexsaber

from vexsaber.build.firmware import Sources, build_program
from vexsaber.targets import Simulator

START = "first constructor, constructor, signal 2, "


def run(sources, soc):
    printed = bytearray()
    status = Simulator(soc, max_cycles=2_000_000).run(build_program(sources, soc), printed.extend)
    return status, printed.decode()


@pytest.mark.parametrize(
    ("end", "status", "last_words"),
    [
        ("return 7", 7, "atexit, destructor, last destructor"),
        ("exit(3)", 3, "atexit, destructor, last destructor"),
        ("_Exit(4)", 4, ""),
        ("abort()", 134, "signal 6, "),
        ("raise(SIGTERM)", 143, ""),
    ],
)
def test_a_hosted_program(end, status, last_words):
    sources = Sources(files=[FIRMWARE / "hosted.c"], defines=[f"END={end}"])
    assert run(sources, BASE) == (status, START + last_words)


def test_a_program_may_bring_its_own_system_calls():
    source = "int times = 40; int read(void) { return 2; } int main(void) { return times + read(); }"
    assert run(Sources(generated={"own.c": source}), BASE) == (42, "")


# Each form of randombytes counts the bytes that it was asked for. The one that returns void leaves
# something other than zero where a status would be.
GENERATOR = """
#include <stddef.h>
#include <stdint.h>
extern unsigned long long drawn;
{result}
randombytes(uint8_t *out, {length} length) {{
    drawn += length;
    for (size_t i = 0; i < (size_t)length; i++) out[i] = (uint8_t)i;
    {end};
}}
"""
PROGRAM = """
#include <stdio.h>
#include "api.h"
unsigned long long drawn;
uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES], ss[CRYPTO_BYTES];
int main(void) {
    __asm__ volatile("li a2, 77" : : : "a2");
    const int first = crypto_kem_keypair(pk, sk), second = crypto_kem_enc(ct, ss, pk);
    printf("%d %d %llu", first, second, drawn);
}
"""
LEAVE_GARBAGE = '__asm__ volatile("li a0, 9" : : : "a0")'


def generator(result, length, end):
    return GENERATOR.format(result=result, length=length, end=end)


@pytest.mark.parametrize(
    ("result", "length", "end", "printed"),
    [
        ("int", "size_t", "return 0", "0 0 128"),
        ("int", "unsigned long long", "return 0", "0 0 128"),
        ("void", "size_t", LEAVE_GARBAGE, "0 0 128"),
        ("void", "unsigned long long", LEAVE_GARBAGE, "0 0 128"),
        ("int", "unsigned long long", "return -5", "-5 -5 64"),
    ],
)
def test_each_form_of_randombytes(result, length, end, printed):
    scheme = SCHEMES["saber"]
    files = {"program.c": PROGRAM, "generator.c": generator(result, length, end)}
    assert run([replace(scheme.headers(FULL), generated=files), scheme.library(FULL)], FULL) == (0, printed)


def test_each_form_of_randombytes_in_an_export(tmp_path):
    vexsaber("export", "--soc", "full", "--scheme", "saber", folder := tmp_path / "soc")
    (folder / "mine.c").write_text(PROGRAM)
    for result, end, printed in (("void", LEAVE_GARBAGE, "0 0 128"), ("int", "return -5", "-5 -5 64")):
        (folder / "rng.c").write_text(generator(result, "unsigned long long", end))
        make(folder, "PROGRAM=mine", "CFLAGS=rng.c", "mine.elf")
        assert printed in vexsaber("run", folder / "mine.elf")


@pytest.mark.slow
def test_a_folder_may_declare_randombytes_as_it_likes(tmp_path):
    folder = their_saber(tmp_path / "theirs")
    (folder / "randombytes.h").write_text("void randombytes(unsigned char *x, unsigned long long xlen);\n")
    (folder / "randombytes.c").write_text(generator("void", "unsigned long long", LEAVE_GARBAGE))
    options = "--scheme", "lightsaber", "--impl-dir", folder, "--limit", 1
    assert "1 of 1 cases passed" in vexsaber("kat", *options)


def test_a_link_may_define_the_global_pointer():
    """The linker then reaches nearby data through gp."""
    source = r"""
        int counter = 40;
        __asm__(".global __global_pointer$\n .set __global_pointer$, counter + 64");
        int main(void) { return *(volatile int *)&counter + 2; }
    """
    assert run(Sources(generated={"near.c": source}), BASE) == (42, "")
