"""Link a user's program with their folders, in the place of our libraries."""

from collections.abc import Sequence
from dataclasses import replace

from vexsaber.build.firmware import Sources, build_callable, build_program, compile_for
from vexsaber.build.image import Image
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.gathering import defined_by, read_unit
from vexsaber.schemes.outside.images import require_chosen_keccak
from vexsaber.schemes.outside.settings import Folder
from vexsaber.soc import Soc


def build_with_folders(
    program: Sources, folders: Sequence[Folder], soc: Soc, *, is_callable: bool = False
) -> Image:
    """The program sees the headers and the macros of each folder, the first folder's first.

    It starts at `main`, or else the request server calls its functions.
    """
    builds = [Build(folder, soc) for folder in folders]
    program = replace(
        program,
        includes=[place for build in builds for place in build.sources.includes],
        defines=[*dict.fromkeys(define for build in builds for define in build.sources.defines)],
    )
    own = taken = [*map(read_unit, program.files, compile_for(soc, program))]
    for build in builds:
        taken = build.units([], beside=taken)
    with builds[0].linking(taken):
        link = build_callable if is_callable else build_program
        image = link(program, soc, builds[0].objects(taken)[len(own) :])
    functions = defined_by(own).intersection(each.name for each in image.functions)
    roots = sorted(functions) if is_callable else ["main"]
    for build in builds:
        build.require_nothing_passed_over(image, taken, roots)
        require_chosen_keccak(build.folder, image)
    return image
