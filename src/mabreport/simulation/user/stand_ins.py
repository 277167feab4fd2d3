"""What Numba lacks for compiling users' policies as they would write them: above all, forms of NumPy's generator."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, overload_method, register_model
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel
from numba.np.random.random_methods import buffered_bounded_lemire_uint32

from mabreport.lockstep.jit import helper, inlined


class PolicyGenerator(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """NumPy's Generator, with the forms of `integers`, `choice`, `beta` and `normal` that Numba's own lacks."""


register_model(PolicyGenerator)(NumPyRandomGeneratorTypeModel)


def _borrowing(new_type: Any) -> Any:
    """A compiled function that returns its argument under the type `new_type(old type)`.

    The result does not own its memory, which the caller keeps alive. That spares an atomic
    reference count at each use, which would cost more than a simple policy does.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.make_helper(builder, signature.return_type, arguments[0])
        value.meminfo = value.meminfo.type(None)
        return value._getvalue()

    def borrow(_: Any, value: Any) -> Any:
        return new_type(value)(value), generate

    return intrinsic(borrow)


read_only = _borrowing(lambda array: array.copy(readonly=True))
for_policy = _borrowing(lambda rng: PolicyGenerator("Generator"))
_plain = _borrowing(lambda rng: types.npy_rng)


def part(array: Any, start: int, length: int) -> Any:
    """A slice. In compiled code it is borrowed too, and its bounds are taken on trust."""
    return array[start : start + length]


@intrinsic
def _part(_: Any, array: Any, start: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, view = context.make_helper(builder, array, arguments[0]), context.make_array(array)(context, builder)
        size = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        data = builder.gep(whole.data, [arguments[1]])
        context.populate_array(view, data=data, shape=[arguments[2]], strides=[size], itemsize=size, meminfo=None)
        return view._getvalue()

    return array(array, types.intp, types.intp), generate


overload(part, strict=False, jit_options={"forceinline": True})(
    lambda array, start, length: lambda array, start, length: _part(array, start, length)
)


def arm_number(value: Any) -> int:
    """In compiled code, only an integer passes: a float is never cut short in silence."""
    return int(value)


@overload(arm_number, strict=False)
def _arm_number(value: Any) -> Any:
    return (lambda value: value) if isinstance(value, types.Integer) else None


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@inlined
def _integer(rng: Any, low: int, high: int) -> Any:
    """NumPy's own draw, without the array that Numba allocates for it."""
    if not 0 < high - low < 2**32:
        raise ValueError("rng.integers() needs low < high, and less than 2**32 between them")
    return low + (np.int64(buffered_bounded_lemire_uint32(rng.bit_generator, high - low - 1)) if high - low > 1 else 0)


@overload_method(PolicyGenerator, "integers", strict=False, jit_options={"forceinline": True})
def _integers(rng: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False) -> Any:
    if _absent(size) and _absent(high):
        return lambda rng, low, high=None, size=None, endpoint=False: _integer(rng, 0, low + endpoint)
    if _absent(size):
        return lambda rng, low, high=None, size=None, endpoint=False: _integer(rng, low, high + endpoint)
    if _absent(high):
        return lambda rng, low, high=None, size=None, endpoint=False: _plain(rng).integers(0, low + endpoint, size)
    return lambda rng, low, high=None, size=None, endpoint=False: _plain(rng).integers(low, high + endpoint, size)


def _draw_index(rng: Any, count: int, p: Any) -> int:
    if p is None:
        return int(rng.integers(0, count))
    cumulative = np.cumsum(np.asarray(p))
    if len(p) != count or count == 0 or min(p) < 0 or not abs(cumulative[-1] - 1) <= 2.0**-26:
        raise ValueError("rng.choice() needs one probability for each option, and they must add up to 1")
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))


helper(_draw_index, boundscheck=True)


@overload_method(PolicyGenerator, "choice", strict=False)
def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """Only for one draw with replacement. Other forms are left to the interpreter."""
    if not _absent(size) or not (replace is True or isinstance(replace, types.Omitted)):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _draw_index(rng, a, p)
    return lambda rng, a, size=None, replace=True, p=None: a[_draw_index(rng, len(a), p)]


@overload_method(PolicyGenerator, "beta", strict=False)
def _beta(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    def one_each(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
        draws, seconds = _spread(a + 0.0 * b, size), _spread(b + 0.0 * a, size)
        for index in range(draws.size):
            draws.flat[index] = _plain(rng).beta(draws.flat[index], seconds.flat[index])
        return draws

    return one_each if _any_array(a, b) else lambda rng, a, b, size=None: _plain(rng).beta(a, b, size)


@overload_method(PolicyGenerator, "normal", strict=False)
def _normal(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    def one_each(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return loc + scale * rng.standard_normal(_spread(loc + scale, size).shape)

    if _any_array(loc, scale):
        return one_each
    return lambda rng, loc=0.0, scale=1.0, size=None: _plain(rng).normal(loc, scale, size)


def _spread(values: Any, size: Any) -> Any:
    """A distribution's parameter, with a value for each of `size` draws."""


@overload(_spread, strict=False, jit_options={"forceinline": True})
def _spread_in_numba(values: Any, size: Any) -> Any:
    return (lambda values, size: values) if _absent(size) else lambda values, size: np.broadcast_to(values, size).copy()


def _any_array(*values: Any) -> bool:
    return any(isinstance(value, types.Array) for value in values)
