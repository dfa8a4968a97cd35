"""The right answers of a scheme that only its folder describes: from a host build, a file, or both."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from vexsaber.errors import InputError, ResultError
from vexsaber.outside.answer_files import KnownAnswer, read_answers
from vexsaber.outside.building import Build, HostBuild
from vexsaber.outside.calls import Api, Fields, read_api
from vexsaber.outside.gathering import Unit
from vexsaber.outside.host import Host, Reply
from vexsaber.outside.listing import code_of
from vexsaber.outside.rehearsal import Rehearsal
from vexsaber.outside.settings import Folder
from vexsaber.reference.drbg import Drbg, official_seeds
from vexsaber.schemes.base import expect
from vexsaber.schemes.signature import MESSAGE_BYTES
from vexsaber.soc import Soc
from vexsaber.targets import Simulator

OF_A_FILE = "known answers of"  # how a row's `check` starts if its inputs are a file's


@dataclass(frozen=True)
class Step:
    """One operation of a run."""

    inputs: Fields  # all that the operations before it gave
    reply: Reply
    generator: Drbg  # as the operation left it

    @property
    def known(self) -> Fields:
        return {**self.inputs, **self.reply.fields}


@dataclass(eq=False)
class Oracle:
    api: Api
    description: str  # of the check, for result rows
    host: Host | None
    draw: Callable[[str, Fields, Drbg], Reply]  # runs an operation that has coins
    runner_name: str
    answers: Sequence[KnownAnswer] = ()
    host_has_same_code: bool = False
    _steps: dict[tuple[int, str], Step] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return len(self.answers or official_seeds())

    def step(self, count: int, op: str) -> Step:
        if (count, op) not in self._steps:
            self._steps[count, op] = self._step(count, op)
        return self._steps[count, op]

    def known(self, count: int) -> Fields:
        """The inputs and the outputs of all three operations."""
        return self.answers[count].fields if self.answers else self.step(count, self.api.ops[1]).known

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except ResultError as error:
            raise ResultError(f"{self.runner_name}: {error}") from error

    def _step(self, count: int, op: str) -> Step:
        inputs, generator = self._start(count, op)
        is_last = op == self.api.ops[2]
        with self.blamed():
            if not is_last:
                reply = self.draw(op, inputs, generator)
            elif self.host:
                reply = self.host.call(op, inputs)
            else:
                reply = Reply(0, {name: inputs[name] for name in ("ss", "message") if name in inputs})
            expect(f"the status of {op}", reply.status, 0)
            # The last operation must give back what is among its inputs: the ss, or the message.
            wanted = self.answers[count].fields if self.answers else inputs
            for name, value in reply.fields.items():
                expect(f"{name} from {op}", value, wanted.get(name, value))
        return Step(inputs, reply, generator)

    def _start(self, count: int, op: str) -> tuple[Fields, Drbg]:
        """As in NIST's files, one generator serves the whole run."""
        answer = self.answers[count] if self.answers else None
        generator = Drbg(answer.seed if answer else official_seeds()[count])
        if op == "keygen":
            return {}, generator
        if op == self.api.ops[2]:
            return self.known(count), generator
        keys = self.step(count, "keygen")
        generator = copy.copy(keys.generator)
        if op == "encaps":
            return keys.known, generator
        message = answer.fields["message"] if answer else generator.random_bytes(MESSAGE_BYTES)
        return {**keys.known, "message": message}, generator


def oracle_for(build: Build, simulator: Simulator) -> Oracle:
    """`simulator` is used only if there is a file and nothing builds for the host."""
    folder = build.folder
    api = read_api(build, prefers_attached=folder.rsp is not None)
    answers = read_answers(folder.rsp, api) if folder.rsp else []
    # First, so that a fault of the folder is not laid on the host.
    taken = build.units(api.interface.functions.values())
    reference = folder.as_reference()
    description = f"host build of {reference.name}" if folder.reference else "host build"
    runner_name = f"the host build of {reference.path}"
    if folder.rsp:
        description = f"{OF_A_FILE} {folder.rsp.name}"
        runner_name += f", against {folder.rsp}"
    try:
        host_build = _host_build(folder, build.soc)
        host = _host(host_build, build, api)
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
        rehearsal = Rehearsal.built(build, api, simulator)
        return Oracle(api, description, None, rehearsal.call, f"against {folder.rsp}", answers)
    is_same_code = not folder.reference and _is_same_code(build, taken, host_build, api)
    return Oracle(api, description, host, host.call, runner_name, answers, is_same_code)


def _is_same_code(build: Build, taken: Sequence[Unit], host_build: HostBuild, api: Api) -> bool:
    """Whether the host has each of the user's files that the SoC has, and none asks which it is built for."""
    theirs = {unit.source for unit in taken if build.is_users(unit.source)}
    if not theirs <= {unit.source for unit in host_build.units(api.interface.functions.values())}:
        return False
    files = *theirs, *build.files.headers, *build.files.nearby_headers
    return not any("__riscv" in code_of(file) for file in files)


def _host_build(folder: Folder, soc: Soc) -> HostBuild:
    """Another folder gets the names of --function, unless its own functions are found without them."""
    host_build = HostBuild(folder.as_reference(), soc)
    if folder.reference and folder.functions:
        try:
            host_build.interface()
        except InputError:
            return HostBuild(replace(host_build.folder, functions=folder.functions), soc)
    return host_build


def _host(host_build: HostBuild, build: Build, api: Api) -> Host:
    if not build.folder.reference:
        host_build.interface(prefers_attached=api.is_attached)
        return Host.built(host_build, api)
    theirs = read_api(host_build, prefers_attached=api.is_attached)
    if (theirs.ops, theirs.is_attached) != (api.ops, api.is_attached):
        raise InputError(f"it has no functions like {', '.join(api.interface.functions.values())}")
    for macro, size in api.sizes.values.items():
        if (other := theirs.sizes.values[macro]) != size:
            raise InputError(
                f"{theirs.sizes.header} makes {macro} {other}, and {api.sizes.header} makes it {size}. "
                "Choose one parameter set for both with --define NAME=VALUE."
            )
    return Host.built(host_build, theirs)
