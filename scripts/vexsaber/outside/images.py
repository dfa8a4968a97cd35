"""Link a user's folder into the request server."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from vexsaber.build.firmware import link_server
from vexsaber.build.image import Image
from vexsaber.errors import InputError
from vexsaber.outside import keccak
from vexsaber.outside.building import Build
from vexsaber.outside.calls import read_parameters
from vexsaber.outside.gathering import defined_by
from vexsaber.outside.interface import KEM_OPS, SIGNATURE_OPS, Interface
from vexsaber.outside.settings import Folder
from vexsaber.outside.sizes import read_sizes
from vexsaber.outside.statuses import void_functions
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc

# Under another namespace than NIST's, only these mean what ours do. `signature_internal` does not.
_COMMON_ENDINGS = ("keypair_derand", "enc_derand", "check_pk", "check_sk")
_PARAMETERS_WITH_CONTEXT = 7


def linked(build: Build, functions: Collection[str], options: Sequence[str] = ()) -> Image:
    """An image in which these functions can be called."""
    taken = build.units(functions)
    roots = [f"-Wl,--undefined={name}" for name in sorted(functions)]
    with build.linking(taken):
        image = link_server(build.objects(taken), build.soc, [*roots, *options])
    build.require_nothing_passed_over(image, taken, functions)
    require_chosen_keccak(build.folder, image)
    return replace(
        image, without_status=frozenset(map(image.address, void_functions(build, taken, functions)))
    )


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
        interface = build.interface()
    except InputError:
        if may_lack_functions and (part := _part_of_api(build, scheme)):
            return _renamed(build, part, scheme)
        raise
    if tuple(interface.functions) != _ops(scheme):
        kind = "a KEM" if interface.is_kem else "a signature scheme"
        raise InputError(f"{folder.path} is {kind}, unlike {scheme.name}. Choose another --scheme, or `any`.")
    if may_lack_functions and _of_another_form(build, interface):
        interface = replace(interface, functions={"keygen": interface.functions["keygen"]})
    return _renamed(build, interface, scheme)


def _part_of_api(build: Build, scheme: Scheme) -> Interface | None:
    """Those of the scheme's own names that the folder has, as `kat` can do with key generation alone."""
    defined = defined_by(build.units([]))
    keygens = [name for name in defined if name.endswith(scheme.api[0])]
    if len(keygens) != 1 or build.folder.functions:
        return None
    names = [keygens[0].removesuffix(scheme.api[0]) + name for name in scheme.api]
    functions = {op: name for op, name in zip(_ops(scheme), names, strict=False) if name in defined}
    return Interface(keygens[0].removesuffix("keypair"), functions)


def _renamed(build: Build, interface: Interface, scheme: Scheme) -> Image:
    _require_sizes(build, interface, scheme)
    _require_form(build, interface, scheme)
    names = _names(build, interface, scheme)
    image = linked(build, set(names.values()))
    return replace(
        image, symbols={**image.symbols, **{new: image.address(old) for new, old in names.items()}}
    )


def _require_sizes(build: Build, interface: Interface, scheme: Scheme) -> None:
    """Without a header, wrong sizes show in the outputs."""
    sizes = read_sizes(build, interface)
    for macro, wanted in scheme.sizes.items():
        if sizes and (size := sizes.values.get(macro, wanted)) != wanted:
            raise InputError(
                f"{sizes.header} makes {macro} {size}, but {scheme.name} takes {wanted}. Choose the folder's "
                "parameter set with --define NAME=VALUE, or another --scheme, or --scheme any."
            )


def _require_form(build: Build, interface: Interface, scheme: Scheme) -> None:
    if op := _of_another_form(build, interface):
        function = interface.functions[op]
        raise InputError(
            f"{function} in {build.source_of(function)} is not called as the {op} of {scheme.name} is: "
            "with a detached signature, a context, and lengths of size_t. --scheme any takes other forms."
        )


def _of_another_form(build: Build, interface: Interface) -> str | None:
    """The first of sign and verify whose parameters are not those of ours."""
    for op, parameters in read_parameters(build, interface).items():
        is_ours = len(parameters) == _PARAMETERS_WITH_CONTEXT and not any(each.is_wide for each in parameters)
        if op in ("sign", "verify") and not (is_ours and parameters[1].is_pointer == (op == "sign")):
            return op
    return None


def _names(build: Build, interface: Interface, scheme: Scheme) -> Mapping[str, str]:
    """From our name of a function to the folder's."""
    our_prefix = scheme.api[0].removesuffix("keypair")
    defined = defined_by(build.units(interface.functions.values()))
    endings = [name.removeprefix(interface.prefix) for name in defined if name.startswith(interface.prefix)]
    if not interface.prefix.endswith(our_prefix):
        endings = [ending for ending in endings if ending in _COMMON_ENDINGS]
    others = {our_prefix + ending: interface.prefix + ending for ending in endings}
    ours = dict(zip(_ops(scheme), scheme.api, strict=False))
    return others | {ours[op]: name for op, name in interface.functions.items()}


def _ops(scheme: Scheme) -> tuple[str, ...]:
    return KEM_OPS if "crypto_kem_dec" in scheme.api else SIGNATURE_OPS
