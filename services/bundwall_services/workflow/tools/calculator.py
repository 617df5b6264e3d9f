"""The calculate tool: arithmetic with units. The expression is parsed and walked, and never run."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bundwall.errors import InvalidInput
from bundwall_services.workflow.tools.units import AMOUNT, UNIT, number_of, pressure_datum, registry, unit_of

LONGEST = 400
_DIGITS = 6
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "π": "pi", "^": "**"})
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: lambda base, power: base ** _plain(power),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": lambda value: value**0.5,
    "abs": abs,
    "min": min,
    "max": max,
    "ln": lambda value: math.log(_plain(value)),
    "log10": lambda value: math.log10(_plain(value)),
    "exp": lambda value: math.exp(_plain(value)),
}


def calculate(expression: str, unit: str = "") -> str:
    """The result to six figures, in `unit` if one is given."""
    from pint import PintError

    try:
        return _shown(_converted(_evaluated(expression), expression, unit), unit)
    except ZeroDivisionError:
        raise InvalidInput(
            "DIVISION_BY_ZERO", f"{expression} divides by zero.", "Check the figures."
        ) from None
    except PintError:
        wanted = f", or do not come to {unit}" * bool(unit)
        raise InvalidInput(
            "UNITS_DO_NOT_FIT",
            f"The units of {expression} do not fit together{wanted}.",
            "Give each its unit.",
        ) from None
    except (ArithmeticError, TypeError, ValueError):
        raise InvalidInput("NO_RESULT", f"{expression} has no finite, real result.") from None


def _evaluated(expression: str) -> Any:
    values: dict[str, Any] = {"pi": math.pi}

    def named(found: re.Match[str]) -> str:
        name = f"_{len(values)}"
        values[name] = registry().Quantity(number_of(found["number"]), unit_of(found["unit"] or "%"))
        if not found["unit"]:
            values[name] = values[name].magnitude
        return f" {name} "

    if len(expression) > LONGEST or "_" in expression:
        raise _malformed(expression)
    try:
        tree = ast.parse(AMOUNT.sub(named, expression).translate(_SIGNS).strip(), mode="eval")
    except (SyntaxError, ValueError):
        raise _malformed(expression) from None

    def walk(node: ast.AST) -> Any:
        match node:
            case ast.Name(id=name) if name in values:
                return values[name]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](walk(left), walk(right))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](walk(operand))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
                return FUNCTIONS[name](*map(walk, arguments))
        raise _malformed(expression)

    return registry().Quantity(walk(tree.body))


def _converted(value: Any, expression: str, unit: str) -> Any:
    if not unit:
        return value.to("") if value.dimensionless else value.to_reduced_units()
    if not re.fullmatch(UNIT, unit):
        raise InvalidInput("UNKNOWN_UNIT", f"The calculator has no unit {unit!r}.")
    return (
        value + atmospheres_added(expression, unit) * registry().atm if _is_pressure(value) else value
    ).to(unit_of(unit))


def atmospheres_added(expression: str, unit: str) -> int:
    """One from gauge to absolute, and minus one back."""
    alone = AMOUNT.fullmatch(expression.lstrip("-− "))
    datums = pressure_datum(alone["unit"] or "") + pressure_datum(unit) if alone else ""
    return {"ga": 1, "ag": -1}.get(datums, 0)


def _is_pressure(value: Any) -> bool:
    return bool(value.check("[pressure]"))


def _shown(value: Any, unit: str) -> str:
    if not math.isfinite(value.magnitude):
        raise OverflowError
    size = abs(value.magnitude)
    digits = (
        max(_DIGITS, math.ceil(math.log10(size))) if 1 < size < 1e15 else _DIGITS
    )  # Whole digits all stay.
    figure = f"{value.magnitude + 0:.{digits}g}"
    figure = f"{Decimal(figure):f}" if 1e-9 < size < 1e15 else figure
    units = unit or re.sub(r"\ba\b", "y", f"{value.units:~P}")
    return f"{figure} {units}".strip()


def _plain(value: Any) -> float:
    return float(registry().Quantity(value).to("").magnitude)


def _malformed(expression: str) -> InvalidInput:
    return InvalidInput(
        "BAD_EXPRESSION",
        f"{expression[:80]!r} is not a sum that the calculator takes.",
        f"Use numbers with units, + - * / ^, brackets, pi and {', '.join(FUNCTIONS)}.",
    )
