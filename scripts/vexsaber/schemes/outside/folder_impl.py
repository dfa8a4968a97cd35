"""A user's folder as an implementation."""

from collections.abc import Collection

from vexsaber.build.firmware import Sources
from vexsaber.build.image import Image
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
        self._folder = folder
        self.label, self.compilation, self.defines = folder.label, folder.compilation, folder.defines

    def is_users(self, scheme: Scheme, soc: Soc) -> bool:
        return True

    def image(self, scheme: Scheme, soc: Soc, ops: Collection[str], marking: Sources | None = None) -> Image:
        if scheme.family == ANY:  # whose interface has the folder's own names
            return linked(Build(self._folder, soc), scheme.api)
        return image_of(self._folder, scheme, soc, may_lack_functions=len(ops) < len(scheme.ops))

    def note(self, image: Image) -> str:
        if self._folder.keccak is None and keccak.has_its_own(image):
            return f"{self.label} has its own Keccak, so every rung hashes alike; --keccak ours replaces it."
        return ""
