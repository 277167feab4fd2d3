"""Makes compiled code stop wherever Numba's arithmetic would part from Python's in silence.

Numba's integers wrap around, its 2 ** -1 is 0, and its `math` and its distributions take any argument.
A compiler pass puts a check beside each such operation in the user's code.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import compiler, compiler_machinery, ir, typed_passes
from numba.extending import overload, register_jitable

from mabreport.simulation.user.differences import Differs, difference
from mabreport.simulation.user.native import INLINE

LARGEST_INTEGER = 2.0**63
Check = tuple[Callable[..., None], list[Any]]
"""A function, and the variables to call it on."""
check = register_jitable(forceinline=True, error_model="numpy")


class Unsure(ArithmeticError):
    """Compiled code has reached a value at which Python may do otherwise."""


@check
def _fits(value: float) -> None:
    if not abs(value) < LARGEST_INTEGER:
        raise Unsure("a whole number does not fit in 64 bits")


@check
def _sum_fits(left: int, right: int) -> None:
    _fits(float(left) + float(right))


@check
def _difference_fits(left: int, right: int) -> None:
    _fits(float(left) - float(right))


@check
def _product_fits(left: int, right: int) -> None:
    _fits(float(left) * float(right))


@check
def _power_fits(base: int, exponent: int) -> None:
    if exponent < 0:
        raise Unsure("a whole number is raised to a negative whole power")
    _fits(float(base) ** exponent)


@check
def _shift_fits(value: int, places: int) -> None:
    _power_fits(2, places)
    _fits(value * 2.0**places)


@check
def _power_is_finite(base: float, exponent: float, result: float) -> None:
    if base != 0 and not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        raise Unsure("a power is not a finite number")


@check
def _stays_finite(argument: float, result: float) -> None:
    if not math.isfinite(result) and (math.isfinite(argument) or (result != result and argument == argument)):
        raise Unsure("a function of `math` is given a number outside its range")


@check
def _apart(target: Any, source: Any) -> None:
    """NumPy copies an operand that overlaps the array being changed, and Numba does not."""
    ahead = np.int64(source.ctypes.data) - np.int64(target.ctypes.data)
    if -source.nbytes < ahead < target.nbytes and (
        ahead or source.size != target.size or source.strides[0] != target.strides[0]
    ):
        raise Unsure("an array is changed in place by a part of itself")


@check
def _mask_fits(values: Any, mask: Any) -> None:
    if len(values) != len(mask):
        raise Unsure("a mask is not as long as its array")


def _range_check(
    low: float, high: float, problem: str = "a distribution is given a parameter outside its range"
) -> Callable[[Any], None]:
    """A check that a number, or each in an array, lies in this range."""

    def within(values: Any) -> None:
        """Compiled code calls the forms below in its place."""

    def one(values: Any) -> None:
        if not low <= values <= high:
            raise Unsure(problem)

    def each(values: Any) -> None:
        for value in np.asarray(values).flat:
            if not low <= value <= high:
                raise Unsure(problem)

    one.__qualname__, each.__qualname__ = f"one_{low}_{high}", f"each_{low}_{high}"
    overload(within, **INLINE)(lambda values: one if isinstance(values, types.Number | types.Boolean) else each)
    return within


_POSITIVE, _NOT_NEGATIVE, _SHARE = _range_check(5e-324, math.inf), _range_check(0, math.inf), _range_check(0, 1)
_WHOLE_EXPONENT = _range_check(-0.5, math.inf, "a whole number is raised to a negative whole power")
_DISTRIBUTIONS: dict[str, dict[str, Any]] = {
    "beta": {"a": _POSITIVE, "b": _POSITIVE},
    "binomial": {"n": _NOT_NEGATIVE, "p": _SHARE},
    "dirichlet": {"alpha": _NOT_NEGATIVE},
    "f": {"dfnum": _POSITIVE, "dfden": _POSITIVE},
    "gamma": {"shape": _NOT_NEGATIVE, "scale": _NOT_NEGATIVE},
    "lognormal": {"mean": None, "sigma": _NOT_NEGATIVE},
    "multinomial": {"n": _NOT_NEGATIVE, "pvals": _SHARE},
    "negative_binomial": {"n": _POSITIVE, "p": _SHARE},
    "poisson": {"lam": _NOT_NEGATIVE},
    "standard_gamma": {"shape": _NOT_NEGATIVE},
    "wald": {"mean": _POSITIVE, "scale": _POSITIVE},
    **{name: {"a": _POSITIVE} for name in ("pareto", "power", "weibull", "zipf")},
    **{name: {"df": _POSITIVE} for name in ("chisquare", "standard_t")},
    **{name: {"p": _SHARE} for name in ("geometric", "logseries")},
    **{name: {"scale": _NOT_NEGATIVE} for name in ("exponential", "rayleigh")},
    **{name: {"loc": None, "scale": _NOT_NEGATIVE} for name in ("gumbel", "laplace", "logistic", "normal")},
}
"""The check for each parameter of NumPy's distributions, in their order."""
_POWERS = (operator.pow, operator.ipow, pow)
_ON_INTEGERS = {
    **dict.fromkeys((operator.add, operator.iadd), _sum_fits),
    **dict.fromkeys((operator.sub, operator.isub), _difference_fits),
    **dict.fromkeys((operator.mul, operator.imul), _product_fits),
    **dict.fromkeys((operator.lshift, operator.ilshift), _shift_fits),
    **dict.fromkeys((*_POWERS, np.power), _power_fits),
}


@check
def _ordered(low: float, high: float) -> None:
    if not 0 <= high - low < math.inf:
        raise Unsure("a distribution is given a parameter outside its range")


def _checks(statement: Any, type_of: Callable[[Any], Any]) -> Iterator[Check]:
    """The checks for one statement. Those that take its result run after it, and the others before."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
        yield from _index_checks(statement.target, index, type_of)
        if _holds(type_of(statement.target), types.Integer) and isinstance(type_of(statement.value), types.Float):
            yield _fits, [statement.value]
    elif isinstance(statement, ir.Assign) and isinstance(expression := statement.value, ir.Expr):
        if expression.op == "getitem":
            yield from _index_checks(expression.value, expression.index, type_of)
        elif expression.op in ("unary", "binop", "inplace_binop", "call"):
            yield from _operation_checks(expression, statement.target, type_of)


def _holds(its_type: Any, kind: Any) -> bool:
    """Whether it is an array of this kind of number."""
    return isinstance(its_type, types.Array) and isinstance(its_type.dtype, kind)


def _index_checks(values: Any, index: Any, type_of: Callable[[Any], Any]) -> Iterator[Check]:
    if index is not None and _holds(type_of(index), types.Boolean):
        yield _mask_fits, [values, index]


def _operation_checks(expression: Any, result: Any, type_of: Callable[[Any], Any]) -> Iterator[Check]:
    """Raises `Differs` where no check would do."""
    if expression.op == "call":
        function, arguments = getattr(type_of(expression.func), "typing_key", None), list(expression.args)
    else:
        function, arguments = (
            expression.fn,
            [expression.value] if expression.op == "unary" else [expression.lhs, expression.rhs],
        )
    keywords = [value for _, value in expression.kws] if expression.op == "call" else []
    if action := difference(function, list(map(type_of, arguments + keywords))):
        raise Differs(action, (expression.loc.filename, expression.loc.line))
    if expression.op == "inplace_binop" and all(_holds(type_of(each), types.Number) for each in arguments):
        yield _apart, arguments
    if function in (*_POWERS, np.power) and _holds(type_of(result), types.Integer):
        yield _WHOLE_EXPONENT, arguments[1:2]
    scalars = bool(arguments) and all(isinstance(type_of(each), types.Integer | types.Float) for each in arguments)
    if scalars and type_of(result) == types.int64:
        if function in _ON_INTEGERS and len(arguments) == 2:
            yield _ON_INTEGERS[function], arguments
        elif function in (int, round, math.floor, math.ceil, math.trunc) and type_of(arguments[0]) == types.float64:
            yield _fits, arguments[:1]
    elif scalars and isinstance(type_of(result), types.Float):
        if function in _POWERS:
            yield _power_is_finite, [*arguments, result]
        elif getattr(function, "__module__", None) == "math" and function is not math.copysign:
            yield _stays_finite, [arguments[0], result]
    if expression.op == "call" and (name := _distribution(function, type_of(expression.func))):
        parameters = _DISTRIBUTIONS.get(name, {})
        given = dict(zip(parameters, arguments, strict=False)) | dict(expression.kws)
        yield from ((test, [given[key]]) for key, test in parameters.items() if test and key in given)
        if name == "uniform" and scalars and len(arguments) > 1 and isinstance(function, tuple):
            yield _ordered, arguments[:2]


def _distribution(function: Any, its_type: Any) -> str | None:
    """The name of a generator's method, or of a function of `np.random`."""
    if isinstance(getattr(its_type, "this", None), types.NumPyRandomGeneratorType):
        return str(function[1])
    return function.__name__ if isinstance(getattr(function, "__self__", None), np.random.RandomState) else None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _AddChecks(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "mabreport_add_checks"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            body = []
            for statement in block.body:
                before, after = list[Any](), list[Any]()
                for function, arguments in _checks(statement, lambda variable: state.typemap[variable.name]):
                    takes_result = function in (_power_is_finite, _stays_finite)
                    (after if takes_result else before).extend(_call(state, block, function, arguments))
                body += [*before, statement, *after]
            block.body = body
        return True


def _call(state: Any, block: Any, function: Callable[..., None], arguments: list[Any]) -> list[Any]:
    """The typed statements that call this function."""
    where, its_type = arguments[0].loc, state.typingctx.resolve_value_type(function)
    name, nothing = (block.scope.redefine(f"$check_{role}", where) for role in ("function", "result"))
    call = ir.Expr.call(name, arguments, (), where)
    argument_types = tuple(types.unliteral(state.typemap[argument.name]) for argument in arguments)
    state.calltypes[call] = state.typingctx.resolve_function_type(its_type, argument_types, {})
    state.typemap[name.name], state.typemap[nothing.name] = its_type, types.none
    return [ir.Assign(ir.Global(function.__name__, function, where), name, where), ir.Assign(call, nothing, where)]


class GuardingCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's own compiler, with the checks added once types are known."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_AddChecks, typed_passes.InlineOverloads)
        pipeline.finalize()
        return [pipeline]
