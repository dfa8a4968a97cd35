"""The portable C on this computer, under AddressSanitizer and UBSan."""

import subprocess

import pytest
from support import BASE, FIRMWARE, SCHEMES, case

from vexsaber.build.compiler import Sources
from vexsaber.build.native import build_native

SANITIZERS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
QUICK = ("saber", "saber-plus", "ml-kem-1024", "ml-dsa-44")


@pytest.mark.parametrize(
    ("name", "memory"),
    [
        *(case(name, "fast", slow=name not in QUICK) for name in SCHEMES),
        *(case(name, "lean") for name in ("lightsaber", "ml-kem-512", "ml-dsa-44")),
        *(case(name, "lean", slow=True) for name in ("ml-dsa-65", "ml-dsa-87")),
    ],
)
def test_properties_and_the_first_known_answer(name, memory, seed):
    scheme = SCHEMES[name]
    tests = Sources(
        files=[FIRMWARE / "native" / f"{scheme.family}.c"],
        defines=[f"{scheme.family.upper()}_LEAN"] if memory == "lean" else [],
    )
    program = build_native(scheme.library(BASE, "ref") + tests, BASE.path, SANITIZERS)
    answer = scheme.answer(0)
    coins, pk = (
        (answer.seed, answer.pk)
        if scheme.family == "mldsa"
        else (scheme.coins(answer["seed"])[0], answer["pk"])
    )
    done = subprocess.run(
        [program, str(seed)], input=coins, capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout == pk
