"""Build the instruction table from the `isa.toml` files of the search path, and check its encodings."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from vexsaber.extensions import SearchPath
from vexsaber.isa import rules, rv32im
from vexsaber.isa.completion import Choices
from vexsaber.isa.entries import Clash, Entries, Key, groups_behind
from vexsaber.isa.rows import Instruction, Isa
from vexsaber.isa.schema import GROUP_BITS, PAIRED, VECTOR_PIPES, Definition, Form, Group, Pairing, deposit

__all__ = ["VECTOR_PIPES", "Choices", "Instruction", "Isa", "load"]

_MOST_FUNCTIONS_TRIED = 1024


def load(path: SearchPath, choices: Choices = frozenset()) -> Isa:
    """Equal arguments give the same object. A parameter changes no name and no encoding."""
    return _load(path, choices)


@cache
def _load(path: SearchPath, choices: Choices) -> Isa:
    """Our groups give way, as few as will do, to an extension with a name, bit or encoding of theirs."""
    folders = [folder for folder in path.folders if folder.isa.exists()]
    displaced: dict[str, str] = {}
    while True:
        try:
            return replace(_table(Entries(folders, choices, without=displaced)), displaced=displaced)
        except Clash as clash:
            if not (in_the_way := groups_behind(clash.holder, displaced)):
                raise
            displaced |= dict.fromkeys(in_the_way, str(clash))


def _table(entries: Entries) -> Isa:
    rules.check_references(entries)
    document = entries.document
    _require_distinct(entries, "csrs", "address", {name: csr.address for name, csr in document.csrs.items()})

    rows = _placed_rows(entries)
    isa = Isa(
        groups=_placed_groups(entries),
        csrs=document.csrs,
        operands=document.operands,
        parameters=entries.parameters,
        instructions={row.name: row for key in document.instructions for row in rows[key]},
        origins=entries.origins
        | {
            ("instructions", row.name): entries.origins["instructions", key]
            for key in rows
            for row in rows[key]
        },
    )
    for key, forms in rows.items():
        for row in forms:
            if fault := rules.fault_of(row, isa):
                entries.refuse("instructions", key, fault)
    return isa


def _require_distinct(entries: Entries, section: str, kind: str, values: Mapping[str, int]) -> None:
    holders: dict[int, str] = {}
    for name, value in values.items():
        if (first := holders.setdefault(value, name)) != name:
            reason = f"it has the same {kind} as {entries.other(section, first, name)}"
            entries.refuse(section, name, reason, (section, first))


def _placed_groups(entries: Entries) -> dict[str, Group]:
    """A group without a bit takes the highest that is free, or else that of one of ours that gives way."""
    groups = entries.document.groups
    bits = {name: group.bit for name, group in groups.items() if group.has_bit}
    _require_distinct(entries, "groups", "bit", bits)
    free = [bit for bit in range(GROUP_BITS) if bit not in bits.values()]
    for name in groups:
        if name not in bits and not free:
            # The ratified ones go first, as no rung has them.
            willing = [each for each, group in groups.items() if group.gives_way]
            first = max(willing, key=lambda each: (groups[each].ratified, bits[each]), default=None)
            reason = f"all {GROUP_BITS} bits of the features register are taken"
            entries.refuse("groups", name, reason, ("groups", first) if first else None)
        bits[name] = bits[name] if name in bits else free.pop()
    return {name: group.model_copy(update={"bit": bits[name]}) for name, group in groups.items()}


def _placed_rows(entries: Entries) -> dict[str, list[Instruction]]:
    """The rows of each entry. One without a function takes the lowest that overlaps nothing."""
    definitions = entries.document.instructions
    placed: dict[str, list[Instruction]] = {}
    for key in sorted(definitions, key=lambda key: not definitions[key].has_function):
        definition = definitions[key]
        functions = 1 << len(entries.document.formats[definition.format].function)
        if definition.function >= functions:
            entries.refuse("instructions", key, f"its format has only the functions 0 to {functions - 1}")
        tried = [definition.function] if definition.has_function else range(functions)[:_MOST_FUNCTIONS_TRIED]
        for function in tried:
            rows = _rows(entries, key, definition.model_copy(update={"function": function}))
            if not (rival := _rival(entries, key, rows, placed)):
                break
        else:
            advice = "; without `function` it takes a free one" if definition.has_function else ", as all do"
            assert rival
            name, holder = rival
            entries.refuse("instructions", key, f"its encoding overlaps that of {name}{advice}", holder)
        placed[key] = rows
    return placed


def _rival(
    entries: Entries, key: str, rows: list[Instruction], placed: Mapping[str, list[Instruction]]
) -> tuple[str, Key | None] | None:
    """The instruction that has some word of `rows` already: its name for a message, and its entry."""
    for at, row in enumerate(rows):
        for other in (*rv32im.INSTRUCTIONS.values(), *rows[:at]):
            if row.overlaps(other):
                return other.name, None
        for other_key, others in placed.items():
            for other in others:
                if row.name == other.name:
                    reason = (
                        f"{entries.other('instructions', other_key, key)} has the name {row.name} already"
                    )
                    entries.refuse("instructions", key, reason, _holder(other_key, other))
                if row.overlaps(other) and not (row.is_case_of(other) or other.is_case_of(row)):
                    return entries.other("instructions", other_key, key), _holder(other_key, other)
    return None


def _holder(key: str, row: Instruction) -> Key:
    """The entry that must go to free this row of the entry `key`."""
    return ("groups", PAIRED) if row.plain else ("instructions", key)


def _rows(entries: Entries, key: str, definition: Definition) -> list[Instruction]:
    document = entries.document
    layout = document.formats[definition.format]
    is_plugins = definition.pipe == "scalar" and not definition.module
    may_hide_state = is_plugins and not all(document.groups[name].stateless for name in definition.groups)
    unit = next((name for name in definition.groups if document.groups[name].module), None)
    rows = []
    for suffix in definition.forms or ("",):
        form = document.forms[suffix] if suffix else Form()
        if set(form.set).intersection(layout.function):
            entries.refuse("instructions", key, f"the form {suffix} sets a bit of its format's function")
        operands = {}
        taken = {*layout.function, *form.set}
        for written in definition.operands:
            name = form.replace.get(written, written)
            operands[name] = document.operands[name]
            if taken.intersection(operands[name].bits):
                entries.refuse("instructions", key, f"its operand {name} overlaps another field")
            taken.update(operands[name].bits)
        rows.append(
            Instruction(
                name=f"{key.partition('.')[0]}.{suffix}" if suffix else key,
                definition=definition,
                operands=operands,
                lane_bits=form.lane_bits or definition.lane_bits,
                match=layout.opcode | deposit(layout.function, definition.function) | deposit(form.set, -1),
                mask=0xFFFFFFFF - sum(deposit(operand.bits, -1) for operand in operands.values()),
                may_hide_state=may_hide_state,
                unit=unit,
                states_function=document.instructions[key].has_function,
            )
        )
    if definition.pairing:
        rows += [_paired_row(entries, key, row, document.pairings[definition.pairing]) for row in rows]
    return rows


def _paired_row(entries: Entries, key: str, plain: Instruction, pairing: Pairing) -> Instruction:
    document, definition = entries.document, plain.definition
    added = [pairing.adds] if pairing.adds else []
    operands = {
        name: document.operands[pairing.moves.get(name, name)]
        for name in (*plain.operands, *added)
        if name != pairing.drops
    }
    match = plain.match
    if pairing.format:
        layout = document.formats[pairing.format]
        match = layout.opcode | deposit(layout.function, definition.function)
    mask = 0xFFFFFFFF - sum(deposit(operand.bits, -1) for operand in operands.values())
    if deposit(pairing.set, -1) & (match | ~mask):
        entries.refuse("instructions", key, "its pairing needs a bit that it uses already")

    def with_twins(csrs: tuple[str, ...]) -> tuple[str, ...]:
        return (*csrs, *(name for name, csr in document.csrs.items() if csr.twin_of in csrs))

    changes = {
        "operands": tuple(name for name in (*definition.operands, *added) if name != pairing.drops),
        "reads": with_twins(definition.reads),
        "writes": with_twins(definition.writes),
    }
    return replace(
        plain,
        name=plain.paired_name,
        definition=definition.model_copy(update=changes),
        operands=operands,
        match=match | deposit(pairing.set, -1),
        mask=mask,
        plain=plain,
        moved=pairing.moves,
    )
