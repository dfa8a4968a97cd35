"""The oracles of a scheme that only its folder describes: a host build, a file, or both."""

import struct
from dataclasses import dataclass, replace

from vexsaber.build.image import Image
from vexsaber.reference.drbg import Drbg
from vexsaber.schemes.interface import Draw, Interface, Values
from vexsaber.schemes.oracle import Oracle, Reply
from vexsaber.schemes.outside.answer_files import read_answers
from vexsaber.schemes.outside.building import Build, HostBuild
from vexsaber.schemes.outside.host import Host
from vexsaber.schemes.outside.images import linked
from vexsaber.schemes.outside.settings import Folder
from vexsaber.schemes.outside.sizes import Header, read_interface
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.targets import Simulator

OF_THE_HOST = "host build"
OF_A_FILE = "known answers of"  # how a row's `check` starts if its inputs are a file's
_MOST_SERIES = 64


@dataclass(eq=False, kw_only=True)
class _HostOracle(Oracle):
    host: Host

    @property
    def source(self) -> object:
        return super().source, self.host.program

    def reply(self, op: str, inputs: Values, draw: Draw | None = None) -> Reply:
        return self.host.call(op, inputs, draw)


@dataclass(eq=False, kw_only=True)
class _FileAlone(Oracle):
    """For code that only a SoC can run. A file has the seeds, but does not say how the coins are drawn.

    So an operation runs once more, unmeasured, with NIST's generator in the firmware:
    sw/compat/checking/generator.c.
    """

    image: Image
    simulator: Simulator

    takes_any_input = False

    def reply(self, op: str, inputs: Values, draw: Draw | None = None) -> Reply:
        raise InputError("a file knows only the answers of its own cases. Add --reference DIR.")

    def _draw_from(self, generator: Drbg, op: str, inputs: Values) -> Reply:
        state = self.image.address("vx_generator")
        notes = state + len(generator.state)
        with self.simulator.start(self.image) as session:
            session.write(state, generator.state)
            call = self.interface.call(session, op, inputs)
            if (count := session.read_word(notes)) > _MOST_SERIES:
                raise InputError(
                    f"{op} changes the size of its requests to randombytes more than {_MOST_SERIES} times, "
                    "which is the limit without a host build. Add --reference DIR."
                )
            series = [*struct.iter_unpack("<2I", session.read(notes + 4, 8 * count))]
        draws = (generator.random_bytes(length) for length, requests in series for _ in range(requests))
        return Reply(call.value, self.interface.results(op, call.value, call.outputs), b"".join(draws))


def oracle_for(build: Build, interface: Interface, header: Header, simulator: Simulator) -> Oracle:
    """`simulator` is used only if there is a file and nothing builds for the host."""
    folder, functions = build.folder, interface.functions.values()
    answers = read_answers(folder.rsp, header.name, interface) if folder.rsp else []
    build.units(functions)  # first, so that a fault of the folder is not laid on the host
    reference = folder.as_reference()
    description = f"{OF_THE_HOST} of {reference.name}" if folder.reference else OF_THE_HOST
    culprit = f"the host build of {reference.path}"
    if folder.rsp:
        description = f"{OF_A_FILE} {folder.rsp.name}"
        culprit += f", against {folder.rsp}"
    try:
        host = _host(_host_build(folder, build.soc), build, interface, header)
    except InputError as error:
        if folder.reference:
            raise InputError(
                f"the reference {folder.reference} cannot be built for the host: {error}"
            ) from None
        if not folder.rsp:
            raise InputError(
                f"{folder.path} cannot be built for the host, so nothing could check its outputs. Name "
                "portable code of the same scheme with --reference DIR, or NIST's known answers with "
                f"--rsp FILE.\n{error}"
            ) from None
        return _FileAlone(
            interface=interface,
            description=description,
            culprit=f"against {folder.rsp}",
            answers=answers,
            image=linked(build, [*functions, "vx_generator"], ["-Wl,--wrap=randombytes"]),
            simulator=simulator,
        )
    return _HostOracle(
        interface=interface,
        description=description,
        culprit=culprit,
        answers=answers,
        host=host,
        is_independent=reference.path != folder.path,
    )


def _host_build(folder: Folder, soc: Soc) -> HostBuild:
    """Another folder gets the names of --function, unless its own functions are found without them."""
    host_build = HostBuild(folder.as_reference(), soc)
    if folder.reference and folder.functions:
        try:
            host_build.functions()
        except InputError:
            return HostBuild(replace(host_build.folder, functions=folder.functions), soc)
    return host_build


def _host(host_build: HostBuild, build: Build, interface: Interface, header: Header) -> Host:
    if not build.folder.reference:
        host_build.functions(prefers_attached=interface.is_attached)
        return Host.built(host_build, interface)
    theirs, their_header = read_interface(host_build, prefers_attached=interface.is_attached)
    if (theirs.ops, theirs.is_attached) != (interface.ops, interface.is_attached):
        raise InputError(f"it has no functions like {', '.join(interface.functions.values())}")
    for macro, size in header.macros.items():
        if (other := their_header.macros[macro]) != size:
            raise InputError(
                f"{their_header.file} makes {macro} {other}, and {header.file} makes it {size}. "
                "Choose one parameter set for both with --define NAME=VALUE."
            )
    return Host.built(host_build, theirs)
