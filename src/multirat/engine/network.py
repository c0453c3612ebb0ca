"""A dense network with a candidate's weights in each lane."""

from typing import TypeAlias

from multirat.engine.jit import inlined
from multirat.engine.lanes import Singles, magnitude, maximum, minimum, multiply_add
from multirat.engine.program import BLOCK, FUSED_INPUTS, ProgramSpec
from multirat.engine.structs import Array, from_item

Block: TypeAlias = tuple[Singles, Singles, Singles, Singles, Singles]  # stays in registers


@inlined
def squash(total: Singles) -> Singles:
    """tanh as two parabolas: within 0.044 of it, with no division and exact in integers."""
    clipped = minimum(maximum(total, -2.0), 2.0)
    return clipped * multiply_add(magnitude(clipped), -0.25, 1.0)


@inlined
def run_network(
    program: ProgramSpec, weights: Array[Singles], units: Array[Singles], backwards: int
) -> int:
    """Work out every unit from the inputs at the start of `units`; return the first output's."""
    last = program.layer_count - 1
    if program.fused_units:
        sums, weights = _run_two_layers(program.fused_units, weights, units, backwards)
        _store(_squash_all(sums), from_item(units, program.layers[1].end))
    for depth in range(2 if program.fused_units else 0, last + 1):
        layer = program.layers[depth]
        first, end = layer.first, layer.end
        for block in range(layer.blocks):
            sums, weights = _load(weights), from_item(weights, BLOCK)
            for source in range(first, end):
                sums, weights = _add(sums, weights, units[source]), from_item(weights, BLOCK)
            sums = sums if depth == last else _squash_all(sums)
            _store(sums, from_item(units, end + BLOCK * block))
    return program.layers[last].end


@inlined
def _run_two_layers(
    count: int, weights: Array[Singles], units: Array[Singles], backwards: int
) -> tuple[Block, Array[Singles]]:
    """The paper's shape, fused: each first-layer unit goes straight into the second's sums."""
    sums, size = _load(weights), 1 + FUSED_INPUTS + BLOCK
    rest = from_item(weights, BLOCK + size * count)
    # These weights just overflow a 48 kB cache. Every other pass starts from those still in it.
    weights = from_item(rest, -size) if backwards else from_item(weights, BLOCK)
    stride = -size if backwards else size
    for _ in range(count):
        even, odd = multiply_add(weights[1], units[0], weights[0]), weights[2] * units[1]
        for at in range(2, FUSED_INPUTS, 2):
            even = multiply_add(weights[1 + at], units[at], even)
            odd = multiply_add(weights[2 + at], units[1 + at], odd)
        sums = _add(sums, from_item(weights, 1 + FUSED_INPUTS), squash(even + odd))
        weights = from_item(weights, stride)
    return sums, rest


@inlined
def _load(source: Array[Singles]) -> Block:
    return source[0], source[1], source[2], source[3], source[4]


@inlined
def _store(block: Block, into: Array[Singles]) -> None:
    into[0], into[1], into[2], into[3], into[4] = block


@inlined
def _add(sums: Block, weights: Array[Singles], value: Singles) -> Block:
    return (
        multiply_add(weights[0], value, sums[0]),
        multiply_add(weights[1], value, sums[1]),
        multiply_add(weights[2], value, sums[2]),
        multiply_add(weights[3], value, sums[3]),
        multiply_add(weights[4], value, sums[4]),
    )


@inlined
def _squash_all(sums: Block) -> Block:
    return squash(sums[0]), squash(sums[1]), squash(sums[2]), squash(sums[3]), squash(sums[4])
