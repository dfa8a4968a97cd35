"""Divide a gadget into steps, of which none sees two members of a family.

All that a step computes follows from what it loads. So whatever the scheduler, the allocator or the
pipeline does within a step, no secret can show. emit.py clears the machine between two steps.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from vexsaber.kernels.compiler.program import KernelError
from vexsaber.kernels.masking.circuit import Gadget, Word


@dataclass
class Step:
    loaded: list[Word] = field(default_factory=list)
    made: list[Word] = field(default_factory=list)  # outputs, and members of families


def is_harmless(words: Iterable[Word]) -> bool:
    members = {member for word in words for member in word.members}
    return len({member.family for member in members}) == len(members)


def divided(gadget: Gadget) -> list[Step]:
    """Each word goes into the first step that may load its sources."""
    steps: list[Step] = []
    made_in: dict[Word, int] = {}

    def make(word: Word) -> None:
        if word in made_in or word in gadget.inputs:
            return
        if not is_harmless(word.sources):
            raise KernelError(f"{gadget.name} combines both shares of a secret, or a pad with what it hides")
        for source in word.sources:
            make(source)
        first = max((made_in.get(source, 0) for source in word.sources), default=0)
        for number, step in enumerate([*steps[first:], Step()], first):
            missing = [each for each in word.sources if each not in step.made + step.loaded]
            if is_harmless(step.loaded + missing):
                steps[number : number + 1] = [Step(step.loaded + missing, [*step.made, word])]
                made_in[word] = number
                return

    for output in gadget.outputs:
        make(output)
    _check_overwriting(gadget, steps)
    return steps


def _check_overwriting(gadget: Gadget, steps: list[Step]) -> None:
    """A cell of the RAM, too, must not go from one share to the other."""
    content = {place: word for word, place in gadget.inputs.items()}
    for number, step in enumerate(steps):
        for word in filter(gadget.outputs.__contains__, step.made):
            old = content.get(gadget.outputs[word])
            if any(old in later.loaded for later in steps[number + 1 :]):
                raise KernelError(f"{gadget.name} overwrites a word that a later step needs")
            if old and old not in step.loaded + step.made and not is_harmless([old, word]):
                raise KernelError(f"{gadget.name} overwrites a word with another of its family")
            content[gadget.outputs[word]] = word
