"""The calculate tool: arithmetic with units. The expression is parsed and walked, and never run."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bundwall.errors import InvalidInput
from bundwall_services.workflow.tools.units import (
    AMOUNT,
    UNIT,
    amounts,
    number_of,
    pressure_datum,
    registry,
    unit_of,
)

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
        return _shown(*_converted(_evaluated(expression), expression, unit))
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


def _converted(value: Any, expression: str, unit: str) -> tuple[Any, str]:
    """With the name of its unit, if that is not Pint's."""
    if unit and not re.fullmatch(UNIT, unit):
        raise InvalidInput("UNKNOWN_UNIT", f"The calculator has no unit {unit!r}.")
    datums = {pressure_datum(each) for each in (unit, *(each.unit for each in amounts(expression)))}
    if datums >= {"g", "a"} and not _alone(expression):
        raise InvalidInput(
            "UNITS_DO_NOT_FIT", f"{expression} mixes gauge and absolute pressures.", "Convert them first."
        )
    if not unit:
        return value.to("") if value.dimensionless else value.to_reduced_units(), ""
    if value.check("[temperature]"):
        return _temperature(value, expression, unit)
    if value.check("[pressure]") and (alone := _alone(expression)):
        return _pressure(value, alone, expression, unit)
    return value.to(unit_of(unit)), unit


def _temperature(value: Any, expression: str, unit: str) -> tuple[Any, str]:
    """Pint knows a difference of degrees from a temperature, but not one of kelvins."""
    in_kelvins = value.units == registry().K
    if "delta" in str(value.units) or (in_kelvins and re.search(r"[\w)] *[-−–]", expression)):
        degree = registry().Quantity(1, unit_of(unit)) - registry().Quantity(0, unit_of(unit))
        return value.to(degree.units), f"{unit} of difference"
    if value.to("K").magnitude < 0:
        raise InvalidInput("NO_RESULT", f"{expression} is below absolute zero.")
    return value.to(unit_of(unit)), unit


def _pressure(value: Any, given: str, expression: str, unit: str) -> tuple[Any, str]:
    datum = pressure_datum(given)
    if datum and (value + int(datum == "g") * registry().atm).magnitude < 0:
        raise InvalidInput("NO_RESULT", f"{expression} is below a full vacuum.")
    converted = (value + atmospheres_added(expression, unit) * registry().atm).to(unit_of(unit))
    return converted, f"{unit}({datum})" if datum and not pressure_datum(unit) else unit


def _alone(expression: str) -> str:
    """Its unit, if it is one figure."""
    found = AMOUNT.fullmatch(expression.lstrip("-−– "))
    return found["unit"] or "" if found else ""


def atmospheres_added(expression: str, unit: str) -> int:
    """One from gauge to absolute, and minus one back."""
    return {"ga": 1, "ag": -1}.get(pressure_datum(_alone(expression)) + pressure_datum(unit), 0)


def _shown(value: Any, unit: str) -> str:
    if not math.isfinite(value.magnitude):
        raise OverflowError
    size = abs(value.magnitude)
    # Whole digits all stay.
    digits = max(_DIGITS, math.ceil(math.log10(size))) if 1 < size < 1e15 else _DIGITS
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
