"""From a function and the kinds of its arguments to an object file."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock

from tiewise.engine import machine
from tiewise.engine.compiler.kinds import WORD, ArrayParts, never_negative, numba_type
from tiewise.engine.compiler.library import Library
from tiewise.engine.compiler.translation import Callee, Unit, setting, stock

_KERNEL, _ADDRESSED, _VECTORISED = 1, 2, 3
"""LLVM's levels. The second takes twice as long, and speeds only chains, which are called by address, by an eighth."""
_DATA, _SHAPE, _STRIDES = 0, 2, 3
"""The words of a NumPy array that follow the header of every object, as its C interface fixes them."""
_dispatchers: list[Any] = []


@global_compiler_lock
def build(
    callee: Callee, kinds: tuple[Any, ...], symbol: str, from_python: bool, vectorise: bool
) -> machine.MachineCode:
    """Compile a function for ``machine.Entry`` to call, or else for compiled code to call by its address."""
    unit, context = callee.unit(tuple(map(numba_type, kinds))), setting()[1]
    library, returns = unit.library, ""
    if from_python:
        library = Library(context.codegen(), symbol)
        library.add_linking_library(unit.library)
        returns = _add_entry(context, library, unit, kinds)
    elif unit.signature.return_type != types.none:
        raise TypeError(f"{callee.name} is called by its address, so it must return nothing")
    module = library.linked()
    if not from_python:
        module.get_function(unit.description.mangled_name).name = symbol
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != symbol:
            each.linkage = "internal"
    target = machine.target(context.codegen().magic_tuple()[1:])
    _optimise(module, target, _VECTORISED if vectorise else _KERNEL if from_python else _ADDRESSED)
    imports = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    return machine.MachineCode(
        symbol, target.emit_object(module), tuple(x for x in imports if x[:5] != "llvm."), returns
    )


@global_compiler_lock
def build_with_numba(function: Callable[..., None], kinds: tuple[Any, ...]) -> int:
    """Return the address of a function in Numba's own engine, where users' code finds all that it may need."""
    dispatcher, arguments = stock(function), tuple(map(numba_type, kinds))
    dispatcher.compile(types.none(*arguments))
    _dispatchers.append(dispatcher)  # so that its code stays at the address
    compiled = dispatcher.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _optimise(module: Any, target: Any, level: int) -> None:
    """Unrolling slows graph code, whose loops have few turns. It gains nothing on long rows, and is slow to compile."""
    options = llvm.create_pipeline_tuning_options()
    options.speed_level, options.slp_vectorization = level, False
    options.loop_vectorization, options.loop_interleaving, options.loop_unrolling = level == _VECTORISED, False, False
    if level == _VECTORISED:  # each copy of a loop would be vectorised anew
        options.inlining_threshold = 10
    builder = llvm.create_pass_builder(target, options)
    builder.getModulePassManager().run(module, builder)


def _add_entry(context: Any, library: Library, unit: Unit, kinds: tuple[Any, ...]) -> str:
    """Add the function that Python calls, and return the format of its results."""
    module, result = library.create_ir_module(library.name), unit.signature.return_type
    passed = [ir.DoubleType() if kind is float else WORD for kind in machine.flat(kinds)]
    entry = ir.Function(module, ir.FunctionType(ir.IntType(32), [WORD.as_pointer(), *passed]), library.name)
    builder, (place, *given) = ir.IRBuilder(entry.append_basic_block()), entry.args
    arguments = [_received(context, builder, kind, given) for kind in unit.signature.args]
    function = context.declare_function(module, unit.description)
    status, value = context.call_conv.call_function(builder, function, result, unit.signature.args, arguments)
    with builder.if_then(status.is_error, likely=False):
        builder.store(builder.ptrtoint(status.excinfoptr, WORD), place)
        builder.ret(status.code)
    returns = "(" if isinstance(result, types.BaseTuple) else ""
    for k, kind in enumerate(result if returns else [result] * (result != types.none)):
        wide, code = _widened(types.unliteral(kind))
        number = context.cast(builder, builder.extract_value(value, k) if returns[:1] == "(" else value, kind, wide)
        number = builder.zext(number, ir.IntType(8)) if wide == types.boolean else number
        builder.store(number, builder.bitcast(builder.gep(place, [WORD(k)]), number.type.as_pointer()))
        returns += code
    builder.ret(status.code)
    library.add_ir_module(module)
    return returns


def _widened(kind: Any) -> tuple[Any, str]:
    """Return the type in which a result fills a word, and its format."""
    if isinstance(kind, types.Integer):
        return (types.int64, "q") if kind.signed else (types.uint64, "Q")
    if isinstance(kind, types.Float | types.Boolean):
        return (kind, "?7x") if kind == types.boolean else (types.float64, "d")
    raise TypeError(f"A kernel returns None, a number or a tuple of numbers, not {kind}")


def _received(context: Any, builder: Any, kind: Any, given: list[Any]) -> Any:
    """Take an argument from the front of what Python has passed."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_received(context, builder, each, given) for each in kind])
    if not isinstance(kind, types.Array):
        return cgutils.is_true(builder, given.pop(0)) if kind == types.boolean else given.pop(0)

    def words(address: Any, count: int) -> list[Any]:
        first = builder.inttoptr(address, WORD.as_pointer())
        return [builder.load(builder.gep(first, [WORD(k)])) for k in range(count)]

    fields = words(builder.add(given.pop(0), WORD(machine.ARRAY_FIELDS)), _STRIDES + 1)
    data = builder.inttoptr(fields[_DATA], context.get_data_type(kind.dtype).as_pointer())
    shape = [never_negative(builder, length) for length in words(fields[_SHAPE], kind.ndim)]
    strides = None if kind.layout == "C" else words(fields[_STRIDES], kind.ndim)
    return ArrayParts(data, shape).whole(context, builder, kind, strides)
