"""Teaches Numba the functions and operators of `packs`, as LLVM's portable vector instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from mabreport.lockstep import packs
from mabreport.lockstep.packs import PACK, SHORT_PACK

INTEGER = ir.IntType(64)


class Pack(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int = PACK) -> None:
        self.dtype, self.width = types.unliteral(dtype), width
        super().__init__(f"Pack({self.dtype}, {width})")

    def of(self, dtype: Any) -> "Pack":
        return Pack(dtype, self.width)


class Lanes(types.Type):  # type: ignore[misc]
    """The slice of one pack, held as its first lane."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


class Packs(types.SimpleIteratorType):  # type: ignore[misc]
    """The iterator of `packs`, held as a pointer to the next lane and the end."""


PACKS = Packs("Packs", Lanes(PACK))
register_model(Lanes)(lambda manager, own: models.PrimitiveModel(manager, own, INTEGER))
register_model(Packs)(lambda manager, own: models.PrimitiveModel(manager, own, ir.ArrayType(INTEGER, 2).as_pointer()))
register_model(Pack)(
    lambda manager, own: models.PrimitiveModel(
        manager, own, ir.VectorType(manager[own.dtype].get_value_type(), own.width)
    )
)


def _compiles(function: Any, result: Callable[..., Any], *overloads: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Register the code generator that follows for these classes of arguments. `result` maps their types to its."""

    def generic(_: Any, arguments: Any, keywords: Any) -> Any:
        fits = any(len(each) == len(arguments) and all(map(isinstance, arguments, each)) for each in overloads)
        return result(*arguments)(*map(types.unliteral, arguments)) if fits else None

    def register(generate: Any) -> Any:
        infer_global(function)(type("PackTemplate", (AbstractTemplate,), {"generic": generic}))
        for classes in overloads:
            lower_builtin(function, *classes)(lambda c, b, signature, values: generate(c, b, signature, *values))
        return generate

    return register


def _vector(builder: Any, items: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(items[0].type, len(items)), None)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, INTEGER(lane))
    return vector


def _spread(context: Any, builder: Any, value: Any, own: Any, pack: Pack) -> Any:
    """A pack as it is, and a number in every lane."""
    return value if own == pack else _vector(builder, [context.cast(builder, value, own, pack.dtype)] * pack.width)


def _shared(*operands: Any) -> Pack:
    """The type of the packs among these operands, which must agree; without any, that of the first number."""
    (pack,) = {each for each in operands if isinstance(each, Pack)} or {Pack(operands[0])}
    return pack


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _operator(function: Any, on_floats: str, on_integers: str) -> None:
    compares = not on_floats.isalpha() and bool(on_floats)

    @_compiles(function, lambda *pair: _shared(*pair).of(types.boolean) if compares else _shared(*pair), *_PAIRS)
    def _(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        pack = _shared(*signature.args)
        left, right = (_spread(context, builder, *pair, pack) for pair in zip(values, signature.args, strict=True))
        floats = pack.dtype == types.float64
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_floats, left, right)
        if on_integers == "lshr" and pack.dtype.signed:
            return builder.ashr(left, right)
        return getattr(builder, on_floats if floats else on_integers)(left, right)


_PAIRS = ((Pack, Pack), (Pack, types.Number), (types.Number, Pack))
_ARITHMETIC = {"add": ("fadd", "add"), "sub": ("fsub", "sub"), "mul": ("fmul", "mul"), "truediv": ("fdiv", "")}
_BITWISE = {"and": "and_", "or": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr"}
for _name, _instructions in (_ARITHMETIC | {name: ("", each) for name, each in _BITWISE.items()}).items():
    _operator(getattr(operator, f"__{_name}__"), *_instructions)
    _operator(getattr(operator, f"__i{_name}__"), *_instructions)
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _operator(getattr(operator, _name), _sign, _sign)


@_compiles(packs.packs, lambda count: PACKS, (types.Integer,))
def _packs(context: Any, builder: Any, signature: Any, count: Any) -> Any:
    return cgutils.alloca_once_value(builder, cgutils.pack_array(builder, [INTEGER(0), count]))


@lower_builtin("iternext", Packs)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next_pack(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    start, end = cgutils.unpack_tuple(builder, builder.load(values[0]), 2)
    builder.store(cgutils.pack_array(builder, [builder.add(start, INTEGER(PACK)), end]), values[0])
    result.set_valid(builder.icmp_signed("<", start, end))
    result.yield_(start)


@_compiles(packs.pack_at, lambda start: Lanes(PACK), (types.Integer,))
@_compiles(packs.short_pack_at, lambda start: Lanes(SHORT_PACK), (types.Integer,))
def _pack_at(context: Any, builder: Any, signature: Any, start: Any) -> Any:
    return start


def _pack_of(array: Any, index: Any) -> Pack:
    return Pack(array.dtype, index.width)


def _address(context: Any, builder: Any, signature: Any, row: Any, start: Any) -> Any:
    assert signature.args[0].layout == "C"
    item = builder.gep(context.make_array(signature.args[0])(context, builder, row).data, [start])
    return builder.bitcast(item, context.get_value_type(_pack_of(*signature.args[:2])).as_pointer())


@_compiles(operator.getitem, _pack_of, (types.Array, Lanes))
def _load(context: Any, builder: Any, signature: Any, row: Any, start: Any) -> Any:
    return builder.load(_address(context, builder, signature, row, start), align=8)


@_compiles(operator.setitem, lambda *_: types.none, (types.Array, Lanes, Pack), (types.Array, Lanes, types.Number))
def _store(context: Any, builder: Any, signature: Any, row: Any, start: Any, value: Any) -> Any:
    value = _spread(context, builder, value, signature.args[2], _pack_of(*signature.args[:2]))
    builder.store(value, _address(context, builder, signature, row, start), align=8)
    return context.get_dummy_value()


@_compiles(operator.getitem, lambda pack, lane: pack.dtype, (Pack, types.Integer))
def _item(context: Any, builder: Any, signature: Any, pack: Any, lane: Any) -> Any:
    return builder.extract_element(pack, lane)


@_compiles(
    packs.where,
    lambda mask, *pair: mask.of(_shared(*pair).dtype),
    *((Pack, *pair) for pair in (*_PAIRS, [types.Number] * 2)),
)
def _where(context: Any, builder: Any, signature: Any, mask: Any, *values: Any) -> Any:
    pairs = zip(values, signature.args[1:], strict=True)
    return builder.select(mask, *(_spread(context, builder, *pair, signature.return_type) for pair in pairs))


@_compiles(packs.where, lambda *_: types.float64, (types.Boolean, types.Float, types.Float))
def _where_of_numbers(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
    return builder.select(*values)


@_compiles(packs.filled, Pack, (types.Number,))
def _filled(context: Any, builder: Any, signature: Any, value: Any) -> Any:
    return _vector(builder, [value] * PACK)


@_compiles(packs.converted, lambda pack, to: pack.of(to.instance_type), (Pack, types.NumberClass))
def _converted(context: Any, builder: Any, signature: Any, pack: Any, to: Any) -> Any:
    convert = builder.fptosi if signature.args[0].dtype == types.float64 else builder.sitofp
    return convert(pack, context.get_value_type(signature.return_type))


@_compiles(packs.viewed, lambda pack, to: pack.of(to.instance_type), (Pack, types.NumberClass))
@_compiles(packs.viewed, lambda number, to: to.instance_type, (types.Number, types.NumberClass))
def _viewed(context: Any, builder: Any, signature: Any, value: Any, to: Any) -> Any:
    return builder.bitcast(value, context.get_value_type(signature.return_type))


@_compiles(
    packs.neighbours,
    lambda table, keys, lanes: types.UniTuple(_pack_of(table, lanes), 2),
    (types.Array, types.Array, Lanes),
)
def _neighbours(context: Any, builder: Any, signature: Any, table: Any, keys: Any, start: Any) -> Any:
    """Loads both of a lane's numbers at once, and then sorts the firsts from the seconds."""

    def shuffled(left: Any, right: Any, order: range) -> Any:
        return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(order))(list(order)))

    data, width = context.make_array(signature.args[0])(context, builder, table).data, signature.args[2].width
    first_key = builder.gep(context.make_array(signature.args[1])(context, builder, keys).data, [start])
    indices = (
        builder.and_(builder.load(builder.gep(first_key, [INTEGER(lane)])), INTEGER(255)) for lane in range(width)
    )
    places = (builder.gep(data, [index]) for index in indices)
    pair = ir.VectorType(ir.DoubleType(), 2).as_pointer()
    parts = [builder.load(builder.bitcast(place, pair), align=8) for place in places]
    while len(parts) > 2:
        joined = range(2 * parts[0].type.count)
        parts = [shuffled(left, right, joined) for left, right in zip(parts[::2], parts[1::2], strict=True)]
    halves = [shuffled(parts[0], parts[1], range(first, 2 * width, 2)) for first in (0, 1)]
    return context.make_tuple(builder, signature.return_type, halves)


@_compiles(packs.sqrt, types.unliteral, (Pack,), (types.Float,))
def _sqrt(context: Any, builder: Any, signature: Any, value: Any) -> Any:
    width = f"v{value.type.count}" if isinstance(signature.return_type, Pack) else ""
    return _call(builder, f"llvm.sqrt.{width}f64", value.type, value)


@_compiles(abs, _shared, (Pack,))
def _abs(context: Any, builder: Any, signature: Any, pack: Any) -> Any:
    return _call(builder, f"llvm.fabs.v{pack.type.count}f64", pack.type, pack)


@_compiles(packs.largest, lambda pack: pack.dtype, (Pack,))
def _largest(context: Any, builder: Any, signature: Any, pack: Any) -> Any:
    top = _call(builder, f"llvm.vector.reduce.fmax.v{pack.type.count}f64", pack.type.element, pack)
    top.fastmath.add("nnan")
    return top


@_compiles(packs.flags, lambda mask: types.int64, (Pack,))
def _flags(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), INTEGER)


@_compiles(packs.first_flag, lambda bits: types.int64, (types.Integer,))
def _first_flag(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.true_bit)


@_compiles(packs.flag_count, lambda bits: types.int64, (types.Integer,))
def _flag_count(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    return builder.ctpop(bits)
