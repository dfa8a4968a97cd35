"""Decode an instruction word once, and look the result up when the word comes again."""

from collections.abc import Iterator, Mapping, Sequence

from vexsaber.build.shortcuts import statements
from vexsaber.build.shortcuts.statements import COMBINATIONAL, DECLARATION, Logic

_SLOT_BITS = 12
_GOLDEN_RATIO = "32'h9e3779b1"  # times 2^32; the top bits of a product with it depend on all of the word
_KEY_BITS = 33  # the word, and a bit that says that the entry is in use
_LEAST_COMPARISONS = 1  # a signal with fewer is as quickly computed as looked up


def with_decoding_remembered(module: str, word: str) -> str:
    """The logic that depends on nothing but `word` becomes a function, which is called only on a miss."""
    widths = {each["name"]: int(each["top"] or 0) + 1 for each in DECLARATION.finditer(module)}
    pure = _pure(statements.logic_of(module), word, widths)
    pure_texts = {logic.text for logic in pure}
    others = COMBINATIONAL.sub(lambda each: "" if each[0] in pure_texts else each[0], module)
    wanted = statements.names_in(DECLARATION.sub(lambda each: each[0] if each["port"] else "", others))
    costly = [logic for logic in _costly(pure) if logic.targets & wanted]
    results = [name for logic in costly for name in sorted(logic.targets)]
    cone = statements.behind({*results}, ((name, logic.reads) for logic in pure for name in logic.targets))

    costly_texts = {logic.text for logic in costly}
    module = COMBINATIONAL.sub(lambda each: "" if each[0] in costly_texts else each[0], module)
    module = DECLARATION.sub(
        lambda each: each[0].replace("reg ", "wire") if each["name"] in results else each[0], module
    )
    bits = _KEY_BITS + sum(widths[name] for name in results)
    fields, low = [], _KEY_BITS
    for name in reversed(results):
        fields.append(f"  assign {name} = decoding[{low} +: {widths[name]}];\n")
        low += widths[name]
    function = _function(word, [logic for logic in pure if logic.targets & cone], results, widths, bits)
    return statements.appended(module, "".join([function, _table(word, bits), *fields]))


def _pure(logic: Sequence[Logic], word: str, signals: Mapping[str, int]) -> list[Logic]:
    known, pure = {word}, []
    for each in logic:
        if word not in each.targets and each.reads & signals.keys() <= known:
            known |= each.targets
            pure.append(each)
    return pure


def _costly(pure: Sequence[Logic]) -> Iterator[Logic]:
    comparisons: dict[str, int] = {}
    for logic in pure:
        count = logic.lines.count(" == ") + sum(comparisons.get(name, 0) for name in logic.reads)
        comparisons |= dict.fromkeys(logic.targets, count)
        if count >= _LEAST_COMPARISONS:
            yield logic


def _function(
    word: str, pure: Sequence[Logic], results: Sequence[str], widths: Mapping[str, int], bits: int
) -> str:
    """Its variables hide the module's signals, so the statements stay as they are."""
    variables = [
        f"    reg [{widths[name] - 1}:0] {name};\n" for logic in pure for name in sorted(logic.targets)
    ]
    return (
        f"  function automatic [{bits - 1}:0] decode_anew(input [31:0] {word});\n"
        "    /* verilator no_inline_task */\n"
        f"{''.join(variables)}{''.join(logic.lines for logic in pure)}"
        f"    decode_anew = {{{', '.join(results)}, 1'b1, {word}}};\n"
        "  endfunction\n"
    )


def _table(word: str, bits: int) -> str:
    return f"""\
  reg [{bits - 1}:0] decoding_table [0:{2**_SLOT_BITS - 1}];
  reg [{bits - 1}:0] decoding;
  reg [31:0] decoding_slot;
  reg decoding_is_new;
  initial foreach(decoding_table[slot]) decoding_table[slot] = 0;
  always @(*) begin
    decoding_slot = ({word} * {_GOLDEN_RATIO}) >> {32 - _SLOT_BITS};
    decoding = decoding_table[decoding_slot];
    decoding_is_new = decoding[{_KEY_BITS - 1}:0] != {{1'b1, {word}}};
    if(decoding_is_new) begin
      decoding = decode_anew({word});
    end
  end
  always @(posedge clk) begin
    if(decoding_is_new) begin
      decoding_table[decoding_slot] <= decoding;
    end
  end
"""
