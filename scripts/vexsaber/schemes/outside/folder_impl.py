"""A user's folder as an implementation."""

from collections.abc import Collection
from dataclasses import replace

from vexsaber.build.firmware import Sources
from vexsaber.build.image import Image
from vexsaber.build.includes import text_folder
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.impls import Impl
from vexsaber.schemes.outside import keccak
from vexsaber.schemes.outside.any_scheme import ANY
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.images import image_of, linked
from vexsaber.schemes.outside.settings import Folder
from vexsaber.soc import Soc


class FolderImpl(Impl):
    has_own_api = True

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.label, self.compilation, self.defines = folder.label, folder.compilation, folder.defines
        self.public = folder.public

    def is_users(self, scheme: Scheme, soc: Soc) -> bool:
        return True

    def image(self, scheme: Scheme, soc: Soc, ops: Collection[str], marking: Sources | None = None) -> Image:
        folder = _marked(self.folder, marking) if marking else self.folder
        if scheme.family == ANY:  # whose interface has the folder's own names
            return linked(Build(folder, soc), scheme.api)
        return image_of(folder, scheme, soc, may_lack_functions=len(ops) < len(scheme.ops))

    def note(self, image: Image) -> str:
        if self.folder.keccak is None and keccak.has_its_own(image):
            return f"{self.label} has its own Keccak, so every rung hashes alike; --keccak ours replaces it."
        return ""


def _marked(folder: Folder, marking: Sources) -> Folder:
    """Our crypto_declassify.h comes before PQClean's, whose macro is empty."""
    ours = text_folder({"crypto_declassify.h": '#include "compat/crypto_declassify.h"\n'})
    return replace(folder, defines=(*folder.defines, *marking.defines), includes=(ours, *folder.includes))
