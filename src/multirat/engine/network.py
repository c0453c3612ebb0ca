"""A dense network with a candidate's weights in each lane."""

from typing import TypeAlias

from multirat.engine.jit import inlined
from multirat.engine.lanes import Singles, magnitude, maximum, minimum, multiply_add
from multirat.engine.program import BLOCK, ProgramSpec
from multirat.engine.structs import Array, from_item

Block: TypeAlias = tuple[Singles, Singles, Singles, Singles, Singles]  # stays in registers


@inlined
def squash(total: Singles) -> Singles:
    """tanh as two parabolas: within 0.044 of it, with no division and exact in integers."""
    clipped = minimum(maximum(total, -2.0), 2.0)
    return clipped * multiply_add(magnitude(clipped), -0.25, 1.0)


@inlined
def run_network(program: ProgramSpec, weights: Array[Singles], units: Array[Singles]) -> int:
    """Work out every unit from the inputs at the start of `units`; return the first output's."""
    last = program.layer_count - 1
    for depth in range(last + 1):
        layer = program.layers[depth]
        first, end = layer.first, layer.end
        for block in range(layer.blocks):
            sums, weights = load_block(weights), from_item(weights, BLOCK)
            for source in range(first, end):
                sums = add_products(sums, weights, units[source])
                weights = from_item(weights, BLOCK)
            sums = sums if depth == last else squash_block(sums)
            store_block(sums, from_item(units, end + BLOCK * block))
    return program.layers[last].end


@inlined
def load_block(source: Array[Singles]) -> Block:
    return source[0], source[1], source[2], source[3], source[4]


@inlined
def store_block(block: Block, into: Array[Singles]) -> None:
    into[0], into[1], into[2], into[3], into[4] = block


@inlined
def add_products(sums: Block, weights: Array[Singles] | Block, value: Singles) -> Block:
    return (
        multiply_add(weights[0], value, sums[0]),
        multiply_add(weights[1], value, sums[1]),
        multiply_add(weights[2], value, sums[2]),
        multiply_add(weights[3], value, sums[3]),
        multiply_add(weights[4], value, sums[4]),
    )


@inlined
def squash_block(sums: Block) -> Block:
    return squash(sums[0]), squash(sums[1]), squash(sums[2]), squash(sums[3]), squash(sums[4])
