"""What compiled code cannot do in Numba's own terms: call Python, and ask about overflows and NaNs."""

import ctypes
import platform
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from mabreport.simulation.user.nan_watch import alarm, watch_number, watch_numbers

_INT, _INDEX = ir.IntType(32), ir.IntType(64)
_FE_OVERFLOW = _INT({"aarch64": 4, "arm64": 4, "riscv64": 4, "ppc64le": 1 << 28}.get(platform.machine(), 8))
"""As in C's fenv.h."""
_ALARM = "mabreport_alarm"
binding.add_symbol(_ALARM, alarm.ctypes.data)  # by name, so that code which uses it can be cached
INLINE = {"strict": False, "jit_options": {"forceinline": True}}


@intrinsic
def call_python(_: Any, address: Any, numbers: Any) -> Any:
    """Call the Python function with this `id` on a tuple of numbers. Its errors pass on.

    Returns the `id` of the result, which the caller must `release`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, values = context.get_python_api(builder), cgutils.unpack_tuple(builder, arguments[1], len(numbers))
        boxed = [python.long_from_longlong(v) if v.type == _INDEX else python.float_from_double(v) for v in values]
        result = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), boxed)
        for each in boxed:
            python.decref(each)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        return builder.ptrtoint(result, _INDEX)

    return types.int64(types.int64, numbers), generate


@intrinsic
def whole_number(_: Any, address: Any) -> Any:
    """The value of the Python object with this `id`, or -1 if that is no whole number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        number = python.long_as_longlong(builder.inttoptr(arguments[0], python.pyobj))
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", number, _INDEX(-1))):
            python.err_clear()
        return number

    return types.int64(types.int64), generate


@intrinsic
def release(_: Any, address: Any) -> Any:
    """Give up a result of `call_python`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        python.decref(builder.inttoptr(arguments[0], python.pyobj))
        return context.get_dummy_value()

    return types.none(types.int64), generate


def object_at(address: int) -> Any:
    """The living object with this `id`."""
    return ctypes.cast(address, ctypes.py_object).value


@intrinsic
def python_id(_: Any, rng: Any) -> Any:
    """The `id` of the Python object that this generator stands for."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_helper(builder, rng, arguments[0]).parent, _INDEX)

    return types.int64(rng), generate


@intrinsic
def take_overflow(_: Any) -> Any:
    """Whether the processor has flagged an overflow since the last call."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def call(name: str) -> Any:
            function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT, [_INT]), name)
            return builder.call(function, [_FE_OVERFLOW])

        flagged = builder.icmp_signed("!=", call("fetestexcept"), _INT(0))
        with cgutils.if_unlikely(builder, flagged):
            call("feclearexcept")
        return flagged

    return types.boolean(), generate


@intrinsic
def swap_alarm(_: Any, value: Any) -> Any:
    """Set `nan_watch.alarm`. Returns what it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = builder.module.globals.get(_ALARM) or ir.GlobalVariable(builder.module, _INDEX, _ALARM)
        before = builder.load(flag)
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", before, arguments[0])):
            builder.store(arguments[0], flag)
        return before

    return types.int64(types.int64), generate


@overload(watch_number, **INLINE)
def _watch_number(value: Any) -> Any:
    def watch(value: Any) -> Any:
        if value != value:
            swap_alarm(1)
        return value

    return watch if isinstance(value, types.Float) else lambda value: value


@overload(watch_numbers, **INLINE)
def _watch_numbers(values: Any) -> Any:
    def watch(values: Any) -> Any:
        for value in values:
            watch_numbers(value)
        return values

    def watch_first(values: Any) -> Any:
        watch_number(values[0])
        return values

    if isinstance(values, types.List | types.UniTuple) or getattr(values, "ndim", 0) > 0:
        return watch
    return watch_first if isinstance(values, types.Tuple) and len(values) else lambda values: watch_number(values)
