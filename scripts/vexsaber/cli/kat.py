"""The `kat` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import vectors
from vexsaber.cli import code_options, options
from vexsaber.measure.comparison import board_patience, known_schemes
from vexsaber.measure.known_answers import run_cases
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import counting, out, printable
from vexsaber.support.errors import InputError

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def kat(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="An .rsp, .kat or ACVP JSON file.")] = None,
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    expected: Annotated[Path | None, Option(metavar="FILE", help="The answers to an ACVP prompt.")] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Run only the first N cases.")] = None,
    port: options.Port = None,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Run known answers, by default on `full`. Without a file they come from the reference.

    Without --scheme, a file runs on the schemes that it is for.

    \b
    Examples:
      vexsaber kat --scheme firesaber --soc all --limit 3
      vexsaber kat PQCkemKAT_2304.rsp --soc full
      vexsaber kat PQCkemKAT_1632.rsp --scheme any --impl-dir my-kem --limit 3
      vexsaber kat prompt.json.gz --expected expectedResults.json.gz --scheme ml-dsa-65
    """
    known, has_any = known_schemes(scheme, impl, code)
    if has_any and file:
        code = _checked_against(file, code, is_alone=not (known or expected))
    elif has_any and expected and not known:
        raise InputError("--expected is for ACVP files, which --scheme any does not take")
    suites = vectors.suites(known, file, expected, are_defaults=not scheme) if known else {}
    scheme = scheme or [each.name for each in suites]
    socs = options.chosen_socs(soc, settings, default="full")
    with options.board_at(port, board_patience(scheme, max_cycles), socs[0].path) as board:
        socs = options.fitted([board.soc] if board and not (soc or settings) else socs, board, named=True)
        for point in options.chosen_points(scheme, socs, impl, code, max_cycles):
            suite = suites.get(point.scheme) or point.scheme.known_answers()
            cases = suite.cases[:limit]
            with counting(str(point), len(cases)) as advance:
                lacking, passed = run_cases(point, board, cases, advance, max_cycles)
            ran = len(cases) - lacking
            left_out = [
                f"{count} left out {reason}"
                for count, reason in (
                    (suite.left_out, "as they are for other parameter sets"),
                    (len(suite.cases) - len(cases), "by --limit"),
                    (lacking, "as the folder lacks their functions"),
                )
                if count
            ]
            source = board.description if board else "simulation"
            summary = "; ".join([f"{point}: {ran} of {ran} cases passed ({source})", *left_out])
            sentences = [f"{summary}.", suite.note, point.scheme.note, *passed.remarks]
            out.print(printable(" ".join(filter(None, sentences))))


def _checked_against(file: Path, code: Code, *, is_alone: bool) -> Code:
    """For --scheme any, the file does what --rsp does."""
    if not is_alone:
        raise InputError(
            "a file for --scheme any is NIST's .rsp, and goes with no other scheme or --expected"
        )
    if other := next((each.rsp for each in code.folders if each.rsp not in (None, file.resolve())), None):
        raise InputError(f"both {file} and {other} are given as the known answers. Name one.")
    return replace(code, folders=tuple(replace(folder, rsp=file) for folder in code.folders))
