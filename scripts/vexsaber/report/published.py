"""Other people's figures, for comparison. None of them was measured here."""

from typing import NamedTuple


class Published(NamedTuple):
    """What its source does not say, or we have not read there, is None."""

    scheme: str
    system: str
    # Keygen, encaps and decaps, or keygen, sign and verify. Text such as "645k" keeps the source's rounding.
    cycles: tuple[int | str | None, ...]
    source: str
    device: str | None = None
    mhz: float | None = None
    lut: int | None = None  # of the whole system
    dsp: int | None = None
    stack: tuple[int, ...] | str | None = None  # in bytes
    remark: str = ""
    is_masked: bool = False  # at first order

    @property
    def counts(self) -> list[int | None]:
        return [
            round(1000 * float(each.removesuffix("k").replace(",", ""))) if isinstance(each, str) else each
            for each in self.cycles
        ]


M4 = "Cortex-M4"
_M4_LOW_STACK = f"{M4}, low stack"
_PQM4 = "pqm4, benchmarks.md"
_PQM4_ROUND_3 = "pqm4, tag Round3, benchmarks.md"
_HELIUM = "Becker et al., Polynomial multiplication on embedded vector architectures, table 2"
_NEON = "Becker et al., Neon NTT, table 6"
_EPRINT = "IACR ePrint 2021/1452"
_HORCRUX = "vlsi-lab/HORCRUX, Locket README"
_ADAMS_BRIDGE = "chipsalliance/adams-bridge, docs"
_DILITHIUM_CORES = "franos-cm/dilithium-comparison, tables 4 and 5"
_DILITHIUM = "It runs Dilithium3, the forerunner of ML-DSA-65."
_KYBER = "It runs Kyber-768, the forerunner of ML-KEM-768."
_MEASURED_POWER = "It was tested with 100,000 measured traces."
_HORCRUX_AREA = "It adds under 21k LUT to its core, for more schemes than this one."

FIGURES = (
    Published("saber", M4, ("645k", "821k", "774k"), _PQM4_ROUND_3, stack="6.6 to 7.3 KB"),
    Published("saber", _M4_LOW_STACK, ("820k", "1,059k", "1,039k"), _PQM4_ROUND_3, stack=(3788, 3180, 3188)),
    Published("saber", "Cortex-M55 with Helium", ("538k", "697k", "615k"), _HELIUM),
    Published("saber", "Apple M1", (32_865, 44_917, 44_074), _NEON),
    Published(
        "saber",
        "RISC-V with accelerators",
        (None, "308k", "347k"),
        f"Fritzmann et al., as quoted in {_EPRINT}",
        mhz=62.5,
        lut=20_697,
        dsp=13,
    ),
    Published(
        "saber", "lightweight fixed-function core", (None, 46_705, 52_758), _EPRINT, "Artix-7", 125, 6713, 32
    ),
    Published(
        "saber",
        "high-speed coprocessor",
        (5453, 6618, 8034),
        "sujoyetc/SABER_HW, README",
        device="UltraScale+",
        mhz=250,
        lut=23_686,
    ),
    Published(
        "saber",
        "LWRpro, fixed-function",
        (1066, 1456, 1701),
        "Zhu et al., abstract",
        device="40 nm ASIC",
        mhz=400,
    ),
    Published(
        "saber",
        "masked fixed-function core",
        (None, None, 72_005),
        f"{_EPRINT}, table 2",
        device="Artix-7",
        mhz=125,
        lut=19_299,
        dsp=64,
        remark=_MEASURED_POWER,
        is_masked=True,
    ),
    Published(
        "saber",
        "masked RISC-V with accelerators",
        (None, None, 905_395),
        f"Fritzmann et al., as quoted in {_EPRINT}",
        mhz=58.8,
        lut=29_889,
        dsp=13,
        is_masked=True,
    ),
    Published(
        "saber",
        f"masked on {M4}",
        (None, None, 2_833_348),
        "IACR ePrint 2020/733",
        remark=f"It draws 5,048 random bytes. {_MEASURED_POWER}",
        is_masked=True,
    ),
    Published(
        "saber-plus",
        "its authors' code on VexRiscv",
        (None, None, None),
        "the paper that proposed Saber+, table 4",
        stack=(4416, 5008, 5024),
    ),
    Published("ml-kem-768", M4, ("642k", "659k", "708k"), _PQM4),
    Published("ml-kem-768", _M4_LOW_STACK, ("644k", "665k", "714k"), _PQM4, stack=(2820, 2860, 2844)),
    Published(
        "ml-kem-768",
        "Xeon, 4th generation",
        (19_315, 20_653, 26_153),
        "mlkem-native, dev/bench/data.js, October 2026",
    ),
    Published("ml-kem-768", "RISC-V extension", ("260k", "289k", "426k"), _HORCRUX, remark=_HORCRUX_AREA),
    Published(
        "ml-kem-768",
        "compact fixed-function core for Kyber",
        (6316, 7925, 10_049),
        "Xing and Li, TCHES 2021, abstract",
        device="Artix-7",
        mhz=161,
        lut=7412,
        dsp=2,
        remark=_KYBER,
    ),
    Published(
        "ml-kem-768",
        f"masked Kyber on {M4}",
        (None, None, "3,100k"),
        "Bos et al., TCHES 2021, abstract",
        remark=_KYBER,
        is_masked=True,
    ),
    Published(
        "ml-kem-1024",
        "Adams Bridge, fixed-function",
        (6640, 7930, 11_054),
        _ADAMS_BRIDGE,
        device="5 nm ASIC",
        mhz=600,
    ),
    Published("ml-dsa-65", M4, ("2,516k", "6,193k", "2,416k"), _PQM4),
    Published("ml-dsa-65", _M4_LOW_STACK, ("3,413k", "24,422k", "5,732k"), _PQM4, stack=(4408, 6616, 2712)),
    Published(
        "ml-dsa-65",
        "Apple M1",
        ("152k", "365k", "105k"),
        _NEON,
        remark=_DILITHIUM,
    ),
    Published("ml-dsa-65", "RISC-V extension", ("790k", "6,177k", "913k"), _HORCRUX, remark=_HORCRUX_AREA),
    Published(
        "ml-dsa-65",
        "extended OTBN",
        ("172k", "487k", "139k"),
        "pavona/pavona, commit 0a0eabca04",
        remark="Its signing is of one vector, and no mean.",
    ),
    Published(
        "ml-dsa-65",
        "Beckwith et al., fixed-function",
        (8291, 49_437, 9724),
        _DILITHIUM_CORES,
        device="Artix-7",
        mhz=116,
        lut=53_187,
        dsp=16,
        remark=_DILITHIUM,
    ),
    Published(
        "ml-dsa-65",
        "Land et al., fixed-function",
        (33_102, 105_129, 32_050),
        _DILITHIUM_CORES,
        device="Artix-7",
        mhz=145,
        lut=30_900,
        dsp=45,
        remark=_DILITHIUM,
    ),
    Published(
        "ml-dsa-87",
        "Adams Bridge, fixed-function",
        ("15.2k", "134k", "18.3k"),
        _ADAMS_BRIDGE,
        device="5 nm ASIC",
        mhz=600,
    ),
)


def figures_of(scheme: str, *, masked: bool = False) -> list[Published]:
    return [figure for figure in FIGURES if (figure.scheme, figure.is_masked) == (scheme, masked)]
