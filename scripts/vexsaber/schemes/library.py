"""Put a library together: a family's portable C, and the kernels of one implementation.

The schemes, the hashing and the common code are all built this way. The kernels' objects say which names
they define, and the portable C learns that from <vexsaber/kernels.h>. The linked code then says how much
stack each operation must wipe.
"""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber.build import stack
from vexsaber.build.compilation import USUAL, Compilation
from vexsaber.build.elf import global_symbols, needed_symbols, referenced_symbols
from vexsaber.build.firmware import Sources, compile_for, link_alone
from vexsaber.build.generators import generate, parameters
from vexsaber.build.image import Image
from vexsaber.build.namespaces import API_PREFIX
from vexsaber.kernels.generated import HEADER, Assembly, header, joined
from vexsaber.schemes import spelling
from vexsaber.schemes.implementation import Implementation
from vexsaber.schemes.masking import MASKED_FUNCTIONS
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW

_WIPES = "wipe_traces", "vx_wipe_stack"
_WIPE_GRAIN = 32
_OURS = "vexsaber."  # which starts the names of our generators
_MEASURED_PARTS = "kernels.c.o"  # of a family: what `bench --kernels` calls
_MEASURING = Sources(defines=["VX_MEASURING_STACK"], flags=())  # see STACK_BELOW in sw/common/secret.h
_INTERPOSABLE = Sources(flags=["-fPIC", "-fsemantic-interposition"])  # so that no call is inlined or dropped
_EXAMINERS = [Path(file) for file in (__file__, stack.__file__, spelling.__file__)]


@dataclass(frozen=True)
class _Kernels:
    sources: Sources  # with the header that tells the portable C of them
    provided: Set[str]  # by the implementation, and not by the family's generators
    objects: Sequence[Path]  # of those
    written: Set[str]  # those of them that are not from a generator of ours


@dataclass(frozen=True)
class Recipe:
    implementation: Implementation
    soc: Soc
    constants: Mapping[str, object]  # that a generator may ask for
    defines: Sequence[str] = ()
    generators: Sequence[str] = ()  # the family's own, which serve all its implementations
    compilation: Compilation = USUAL

    @property
    def macros(self) -> dict[str, int | str]:
        """The sizes that the generators state, and the defines of impl.toml."""
        return {**joined(self._own_texts().values()).sizes, **self.implementation.defines}

    @property
    def _family(self) -> Path:
        return self.soc.path.source(self.implementation.family)

    def sources(self, beside: Sources | None = None) -> Sources:
        """`beside` is what the family is built on, such as the hashing. It is part of the result."""
        family = self._family
        defines = [f"{name}={value}" for name, value in self.implementation.defines.items()]
        own = Sources(files=sorted(family.glob("*.c")), includes=[family], defines=[*self.defines, *defines])
        portable = (beside or Sources(flags=())) + self.compilation.applied_to(own)
        kernels = self._kernels(portable + _MEASURING)
        # The kernels come first, so that they win even if they are weak too.
        whole = replace(portable + kernels.sources, files=(kernels.sources + portable).files)

        def examine(folder: Path) -> None:
            facts = Sources(generated={HEADER: whole.generated[HEADER]}, flags=()) + _MEASURING
            scheme = compile_for(self.soc, portable + facts)
            roots = sorted(global_symbols(scheme)[0] | (kernels.provided & {*MASKED_FUNCTIONS}))
            image = link_alone(compile_for(self.soc, whole + _MEASURING), self.soc, roots)
            self._check_names(image, scheme, kernels, portable + facts)
            (folder / "depths.json").write_text(json.dumps(self._depths(image, whole)))

        # The portable C's objects would be the exact key, but making them takes longer than all the rest.
        files = SW, family, self.implementation.folder, portable.files, kernels.objects, _EXAMINERS
        settings = whole.defines, whole.flags, self.compilation.description, self.soc.march, self.soc.defines
        folder = cached("library-facts", (files, whole.generated, settings), examine)
        depths = json.loads((folder / "depths.json").read_bytes())
        measured = [f"VX_STACK_BELOW_{name}={depth}" for name, depth in depths.items()]
        return whole + Sources(defines=[each for each in measured if each not in whole.defines], flags=())

    def _kernels(self, settings: Sources) -> _Kernels:
        """Of two kernels with one name, that of a source wins, and then that of the later generator.

        A fused kernel is left out too if one that it stands for is replaced, so that the replacement runs.
        """
        shared, own = self._texts(self.generators, {}), self._own_texts()
        texts = shared | own
        objects = {name: self._compiled(settings, generated={name: text}) for name, text in texts.items()}
        names = {name: global_symbols(files)[0] for name, files in objects.items()}
        sizes = joined(texts.values()).sizes

        files = [SW / source for source in self.implementation.sources]
        generated_names = {each for name in own for each in names[name]}
        from_sources = self._compiled(
            settings, files=files, generated={HEADER: header(generated_names, sizes)}
        )
        source_names = global_symbols(from_sources)[0]
        provided, taken, kept = {*source_names}, {*source_names}, {}
        for name, text in reversed(texts.items()):
            left_out = {each for each in names[name] if taken & {each, *text.fuses.get(each, ())}}
            kept[name] = _without(text, left_out)
            taken |= names[name] - left_out
            provided |= names[name] - left_out if name in own else set()
        generated = {name: kept[name] for name in texts} | {HEADER: header(provided, sizes)}
        own_objects = [*from_sources, *(file for name in own for file in objects[name])]
        ours = {each for name in own if name.startswith(_OURS) for each in names[name]}
        written = (provided - ours) | source_names
        return _Kernels(Sources(files=files, generated=generated, flags=()), provided, own_objects, written)

    def _compiled(
        self, settings: Sources, files: Sequence[Path] = (), generated: Mapping[str, str] = {}
    ) -> list[Path]:
        return compile_for(self.soc, replace(settings, files=files, generated=generated))

    def _check_names(
        self, image: Image, scheme: Sequence[Path], kernels: _Kernels, settings: Sources
    ) -> None:
        """Refuse a function that would never run. `image` has `scheme`, and the kernels that that reaches."""
        facts = {HEADER: settings.generated[HEADER]}
        own = self._compiled(settings + _INTERPOSABLE, kernels.sources.files, facts)
        called_by_own = {each.name for file in own for each in referenced_symbols(file)}
        defined, portable = global_symbols(scheme)
        uncalled = kernels.provided - image.symbols.keys() - called_by_own
        wanted = defined.union(*map(needed_symbols, scheme))
        spelling.check(self.implementation, self._family, uncalled, wanted, self.macros)
        fused = {
            each for names in joined(kernels.sources.generated.values()).fuses.values() for each in names
        }
        if unknown := fused - wanted - kernels.provided:
            raise InputError(
                f"a generator of {self.implementation.folder} says that it fuses {min(unknown)!r}, "
                "which is no kernel of the scheme"
            )

        api = {name for name in defined if name.startswith(API_PREFIX)}
        if api and (replacements := (kernels.written & portable) - called_by_own):
            roots = api | global_symbols([file for file in scheme if file.name == _MEASURED_PARTS])[0]
            running = link_alone(image.objects, self.soc, sorted(roots)).symbols
            spelling.refuse_idle(self.implementation, replacements - running.keys())

    def _depths(self, image: Image, sources: Sources) -> dict[str, int]:
        stated = [define.partition("=") for define in sources.defines]
        allowances = [int(value, 0) for name, _, value in stated if name.endswith(spelling.STACK_SUFFIX)]
        stacks = stack.Stacks(image, joined(sources.generated.values()).frames, max(allowances, default=0))
        depths = stacks.below_callers_of(*_WIPES)
        return {name: max(depth + -depth % _WIPE_GRAIN, _WIPE_GRAIN) for name, depth in depths.items()}

    def _own_texts(self) -> dict[str, Assembly]:
        """An extension's generators come after ours."""
        self._check_options()
        generators = sorted(self.implementation.generators, key=lambda name: not name.startswith(_OURS))
        return self._texts(generators, self.implementation.manifest.options)

    def _texts(self, generators: Iterable[str], options: Mapping[str, object]) -> dict[str, Assembly]:
        """A generator may ask for the constants, the options, `unit`, and any group by name.

        An extension's may also ask for its parameters, and finds its groups in `unit`.
        """
        soc = self.implementation.kept_of(self.soc)
        groups = {group: soc.has(group) for group in soc.isa.groups}
        available = {**self.constants, **options, **groups, "unit": soc.vector_unit}

        def text(generator: str) -> Assembly:
            folder = soc.path.owner(generator.partition(":")[0])
            own = {**soc.isa.parameters_of(folder), "unit": soc.vector_unit_with(folder)} if folder else {}
            if shadowed := sorted(own.keys() & {*self.constants, *options}):
                raise InputError(
                    f"{generator} would get {shadowed[0]} twice: from the scheme or impl.toml, "
                    "and as a parameter of the extension. Give the parameter another name."
                )
            return generate(generator, available | own, soc.path)

        return {f"{name.replace(':', '.')}.S": text(name) for name in generators}

    def _check_options(self) -> None:
        """An option may be meant for the generator of another variant, and `bench` reads `layers`."""
        manifest = self.implementation.manifest
        generators = [name for part in (manifest, *manifest.variant) for name in part.generators]
        if not manifest.options:
            return
        taken = {key for name in generators for key in parameters(name, self.soc.path)}
        choices = sorted(taken - {"unit", *self.soc.isa.groups})
        if unknown := manifest.options.keys() - {*choices, "layers"}:
            raise InputError(
                f"{self.implementation.folder / 'impl.toml'}: no generator has the option {min(unknown)!r}. "
                f"They have: {', '.join(choices) or 'none'}."
            )


def _without(text: Assembly, functions: Iterable[str]) -> Assembly:
    """Those functions get other names, which nothing calls."""
    return "".join(f"#define {name} unused_{name}\n" for name in sorted(functions)) + text
