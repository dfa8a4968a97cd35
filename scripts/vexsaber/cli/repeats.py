"""Warn of an option that takes one value and is given two. The last counts, as scripts rely on that."""

import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from vexsaber.support.console import err, printable


class WatchfulCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def takes_one(parameter: object) -> bool:
            return isinstance(parameter, TyperOption) and not (parameter.multiple or parameter.is_flag)

        # The parser of a copy, in which every option keeps all its values.
        lenient = copy.copy(self)
        lenient.params = [copy.copy(parameter) for parameter in self.params]
        singles = [parameter for parameter in lenient.params if takes_one(parameter)]
        for parameter in singles:
            parameter.multiple = True
        given, _, _ = lenient.make_parser(ctx).parse_args(list(args))
        for parameter in singles:
            values = given.get(parameter.name or "")
            if isinstance(values, list) and len(set(values)) > 1:
                problem = f"{parameter.opts[0]} takes one value, but is given {' and '.join(values)}"
                err.print(printable(f"warning: {problem}. Only the last counts."))
        return super().parse_args(ctx, args)
