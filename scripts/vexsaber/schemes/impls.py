"""What `--impl` or `--impl-dir` names: anything that yields an image of a scheme."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.compilation import USUAL, Compilation
from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.image import Image
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc
from vexsaber.support.paths import SW
from vexsaber.targets import Call, Session


class Impl(ABC):
    label: str  # in tables and result files
    compilation: Compilation
    defines: Sequence[str] = ()  # those that the user chose
    public: Sequence[str] = ()  # the places that the user has declared public, for `leaks`
    has_own_api = False  # the user wrote its public functions, so some may be missing, or differ from ours

    @abstractmethod
    def is_users(self, scheme: Scheme, soc: Soc) -> bool:
        """Whether no test of ours has seen the code: a folder, an extension, or another compiler's work."""

    @abstractmethod
    def image(self, scheme: Scheme, soc: Soc, ops: Collection[str], marking: Sources | None = None) -> Image:
        """The request server, with at least these operations. `marking` turns its marks on."""

    def exercise_kernels(self, scheme: Scheme, session: Session) -> dict[str, Call]:
        return {}

    def folders(self, scheme: Scheme, soc: Soc) -> list[Path]:
        """Where on the search path its code is."""
        return []

    def note(self, image: Image) -> str:
        """What a reader of its figures should know."""
        return ""


@dataclass(frozen=True)
class NamedImpl(Impl):
    """One of ours or of an extension, which has an impl.toml."""

    label: str
    compilation: Compilation = USUAL

    def is_users(self, scheme: Scheme, soc: Soc) -> bool:
        return self.compilation != USUAL or not scheme.implementation(soc, self.label).folder.is_relative_to(
            SW
        )

    def folders(self, scheme: Scheme, soc: Soc) -> list[Path]:
        return [scheme.implementation(soc, self.label).folder]

    def image(self, scheme: Scheme, soc: Soc, ops: Collection[str], marking: Sources | None = None) -> Image:
        if marking is None and self.compilation == USUAL:
            return scheme.image(soc, self.label)
        library = scheme.library(soc, self.label, self.compilation)
        return build_server(library + marking if marking else library, soc)

    def exercise_kernels(self, scheme: Scheme, session: Session) -> dict[str, Call]:
        return scheme.exercise_kernels(session, scheme.implementation(session.image.soc, self.label))
