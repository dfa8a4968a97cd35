"""Link a user's folder into the request server."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from vexsaber.build.firmware import link_server
from vexsaber.build.image import Image
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.outside import keccak
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.declarations import read_parameters, void_functions
from vexsaber.schemes.outside.functions import Functions
from vexsaber.schemes.outside.gathering import defined_by
from vexsaber.schemes.outside.settings import Folder
from vexsaber.schemes.outside.sizes import read_header
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError

# Under another namespace than NIST's, only these mean what ours do. `signature_internal` does not.
_COMMON_ENDINGS = ("keypair_derand", "enc_derand", "check_pk", "check_sk")


def linked(build: Build, functions: Collection[str], options: Sequence[str] = ()) -> Image:
    """An image in which these functions can be called."""
    taken = build.units(functions)
    roots = [f"-Wl,--undefined={name}" for name in sorted(functions)]
    with build.linking(taken):
        image = link_server(build.objects(taken), build.soc, [*roots, *options])
    build.require_nothing_passed_over(image, taken, functions)
    require_chosen_keccak(build.folder, image)
    void = frozenset(map(image.address, void_functions(build, functions)))
    return replace(image, without_status=void)


def require_chosen_keccak(folder: Folder, image: Image) -> None:
    if folder.keccak == "ours" and keccak.has_its_own(image):
        raise InputError(
            f"--keccak ours cannot replace the Keccak of {folder.path}. It knows the fips202.h of PQClean "
            "and of pq-crystals, and a permutation in C such as KeccakF1600_StatePermute(uint64_t state[25])."
        )
    if folder.keccak == "theirs" and keccak.has_ours(image):
        raise InputError(
            f"--keccak theirs finds no Keccak in {folder.path}. Add its folder with --include DIR."
        )


def image_of(folder: Folder, scheme: Scheme, soc: Soc, *, may_lack_functions: bool = False) -> Image:
    """The folder as an implementation of one of our schemes, with the names of that scheme's API."""
    build = Build(folder, soc)
    try:
        functions = build.functions()
    except InputError:
        if may_lack_functions and (part := _part_of_api(build, scheme)):
            return _renamed(build, part, scheme)
        raise
    if tuple(functions.by_op) != scheme.ops:
        kind = "a KEM" if functions.is_kem else "a signature scheme"
        raise InputError(f"{folder.path} is {kind}, unlike {scheme.name}. Choose another --scheme, or `any`.")
    if may_lack_functions and _of_another_form(build, functions, scheme):
        functions = replace(functions, by_op={"keygen": functions.by_op["keygen"]})
    return _renamed(build, functions, scheme)


def _part_of_api(build: Build, scheme: Scheme) -> Functions | None:
    """Those of the scheme's own names that the folder has, as `kat` can do with key generation alone."""
    defined = defined_by(build.units([]))
    keygens = [name for name in defined if name.endswith(scheme.api[0])]
    if len(keygens) != 1 or build.folder.functions:
        return None
    names = [keygens[0].removesuffix(scheme.api[0]) + name for name in scheme.api]
    functions = {op: name for op, name in zip(scheme.ops, names, strict=False) if name in defined}
    return Functions(keygens[0].removesuffix("keypair"), functions)


def _renamed(build: Build, functions: Functions, scheme: Scheme) -> Image:
    _require_sizes(build, functions, scheme)
    _require_form(build, functions, scheme)
    names = _names(build, functions, scheme)
    image = linked(build, set(names.values()))
    return replace(
        image, symbols={**image.symbols, **{new: image.address(old) for new, old in names.items()}}
    )


def _require_sizes(build: Build, functions: Functions, scheme: Scheme) -> None:
    """Without a header, wrong sizes show in the outputs."""
    header = read_header(build, functions)
    for macro, wanted in scheme.sizes.items():
        if header and (size := header.macros.get(macro, wanted)) != wanted:
            raise InputError(
                f"{header.file} makes {macro} {size}, but {scheme.name} takes {wanted}. Choose the folder's "
                "parameter set with --define NAME=VALUE, or another --scheme, or --scheme any."
            )


def _require_form(build: Build, functions: Functions, scheme: Scheme) -> None:
    if op := _of_another_form(build, functions, scheme):
        function = functions.by_op[op]
        raise InputError(
            f"{function} in {build.source_of(function)} is not called as the {op} of {scheme.name} is: "
            "with a detached signature, a context, and lengths of size_t. --scheme any takes other forms."
        )


def _of_another_form(build: Build, functions: Functions, scheme: Scheme) -> str | None:
    """The first of sign and verify whose parameters are not those of ours."""
    for op, parameters in read_parameters(build, functions.by_op).items():
        if op in ("sign", "verify") and parameters != scheme.oracle.interface.parameters[op]:
            return op
    return None


def _names(build: Build, functions: Functions, scheme: Scheme) -> Mapping[str, str]:
    """From our name of a function to the folder's."""
    our_prefix = scheme.api[0].removesuffix("keypair")
    defined = defined_by(build.units(functions.by_op.values()))
    endings = [name.removeprefix(functions.prefix) for name in defined if name.startswith(functions.prefix)]
    if not functions.prefix.endswith(our_prefix):
        endings = [ending for ending in endings if ending in _COMMON_ENDINGS]
    others = {our_prefix + ending: functions.prefix + ending for ending in endings}
    ours = dict(zip(scheme.ops, scheme.api, strict=False))
    return others | {ours[op]: name for op, name in functions.by_op.items()}
