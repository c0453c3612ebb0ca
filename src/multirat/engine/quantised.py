"""A network of the paper's shape, with its two hidden layers in 16-bit integers.

In floats, the weights of 16 such networks overflow the first-level cache. These take half the
room and half the instructions. Training ranks its candidates with them; nothing else uses them.
"""

from typing import Annotated

from multirat.engine.inputs import INPUT_LIMIT
from multirat.engine.integers import (
    IS_X86,
    Pairs,
    Sums,
    add,
    as_pairs,
    as_sums,
    dot,
    high_product,
    minus_magnitude,
    pair,
    shift_down,
    to_singles,
    truncate,
)
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import (
    LANES,
    Singles,
    magnitude,
    maximum,
    minimum,
    narrow,
    spread,
    where,
)
from multirat.engine.network import add_products, load_block, squash_block, store_block
from multirat.engine.program import BLOCK, MAX_INPUTS, Layer, Program, ProgramSpec
from multirat.engine.structs import Array, Memory, Struct, address, aligned_zeros, fill, from_item

INPUT_ONE, UNIT_ONE = 2**12, 2**14  # so 16 bits hold an input, or a unit's sum clipped to ±2
LARGEST_WEIGHT, LARGEST_SUM = 2**15 - 1, 2**31 - 1
HELD_PAIRS = 4  # so many pairs of inputs stay in registers; missing ones have zero weights


class Quantised(Struct):
    unit_pairs: int  # in the first layer; 0 where the network runs in floats
    input_pairs: int
    weights: Array[Pairs]  # for each pair of units: two biases, weights in, weights out
    first_shift: Sums
    second_scale: Singles
    inputs: Annotated[Array[Pairs], MAX_INPUTS // 2]


def can_quantise(program: Program) -> bool:
    """It needs x86, no skips, and two hidden layers: several blocks of units, then one."""
    layers = program.memory["layers"][0, : program.memory["layer_count"][0]]
    if not IS_X86 or len(layers) != 3:
        return False
    has_skips = layers["first"][-1] == 0
    return bool(layers["blocks"][0] > 1 and layers["blocks"][1] == 1 and not has_skips)


def make_room(program: Program, record: Memory) -> Memory:
    """Size a `Quantised` for this program. The caller keeps the memory that is returned."""
    second = program.memory["layers"][0, 1]
    input_pairs = max((second["first"] + 1) // 2, HELD_PAIRS)
    unit_pairs = (second["end"] - second["first"] + 1) // 2
    weights = aligned_zeros(unit_pairs * (2 + 2 * input_pairs + BLOCK) * 2 * LANES, "i2")
    fill(record, unit_pairs=unit_pairs, input_pairs=input_pairs, weights=address(weights))
    return weights


@routine
def quantise(program: ProgramSpec, floats: Array[Singles], into: Quantised) -> None:
    """Each lane has scales of its own: the finest with which no sum can overflow."""
    first, second = program.layers[0], program.layers[1]
    finest = _finest_scale(floats, first, INPUT_LIMIT * INPUT_ONE)
    # Weights in the thousands, which would need a negative shift, are scaled down instead.
    scale, shift = minimum(finest, UNIT_ONE / INPUT_ONE), narrow(spread(0.0))
    for _ in range(15):
        doubles = 2.0 * scale <= finest
        scale, shift = where(doubles, 2.0 * scale, scale), where(doubles, shift + 1.0, shift)
    out_scale = _finest_scale(floats, second, UNIT_ONE)
    into.first_shift, into.second_scale = truncate(shift), 1.0 / (UNIT_ONE * out_scale)

    weights = into.weights
    for unit in range(0, 2 * into.unit_pairs, 2):
        for side in range(2):
            bias = _weight(floats, first, unit + side, 0)
            weights[side] = as_pairs(truncate(bias * scale * INPUT_ONE))
            for at in range(into.input_pairs):
                weights[2 + 2 * at + side] = _weight_pair(floats, first, unit + side, 2 * at, scale)
        weights = from_item(weights, 2 + 2 * into.input_pairs)
        for target in range(BLOCK):
            weights[target] = _weight_pair(floats, second, target, unit, out_scale)
        weights = from_item(weights, BLOCK)


@inlined
def _finest_scale(floats: Array[Singles], layer: Layer, largest_source: float) -> Singles:
    terms, largest = 1 + layer.end - layer.first, narrow(spread(1e-6))
    for at in range(layer.blocks * BLOCK * terms):
        largest = maximum(largest, magnitude(floats[layer.first_weight + at]))
    return min(LARGEST_SUM / (terms * largest_source), LARGEST_WEIGHT) / largest


@inlined
def _weight(floats: Array[Singles], layer: Layer, unit: int, term: int) -> Singles:
    """Term 0 is the bias. Past the edges of the layer all are zero."""
    terms, block = 1 + layer.end - layer.first, unit // BLOCK
    if block >= layer.blocks or term >= terms:
        return narrow(spread(0.0))
    return floats[layer.first_weight + (block * terms + term) * BLOCK + unit % BLOCK]


@inlined
def _weight_pair(
    floats: Array[Singles], layer: Layer, unit: int, source: int, scale: Singles
) -> Pairs:
    even = _weight(floats, layer, unit, 1 + source)
    odd = _weight(floats, layer, unit, 2 + source)
    return pair(truncate(even * scale), truncate(odd * scale))


@inlined
def run_quantised(
    program: ProgramSpec, network: Quantised, floats: Array[Singles], units: Array[Singles]
) -> int:
    """As `run_network`, but the hidden units are not stored."""
    a, b, c, d, e = _second_layer_sums(network, units)
    bias, scale = from_item(floats, program.layers[1].first_weight), network.second_scale
    totals = to_singles(a), to_singles(b), to_singles(c), to_singles(d), to_singles(e)
    second = squash_block(add_products(load_block(bias), totals, scale))
    last = program.layers[2]
    weights = from_item(floats, last.first_weight)
    for block in range(last.blocks):
        sums, weights = load_block(weights), from_item(weights, BLOCK)
        for unit in range(BLOCK):  # a fixed count keeps `second` in registers
            if unit < last.end - last.first:
                sums, weights = add_products(sums, weights, second[unit]), from_item(weights, BLOCK)
        store_block(sums, from_item(units, last.end + BLOCK * block))
    return last.end


@inlined
def _second_layer_sums(
    network: Quantised, units: Array[Singles]
) -> tuple[Sums, Sums, Sums, Sums, Sums]:
    """Each pair of first-layer units goes straight into them, so nothing leaves the registers."""
    weights, inputs, input_pairs = network.weights, network.inputs, network.input_pairs
    held = _input(units, 0), _input(units, 1), _input(units, 2), _input(units, 3)
    for at in range(HELD_PAIRS, input_pairs):
        inputs[at] = _input(units, at)
    a = b = c = d = e = truncate(narrow(spread(0.0)))
    for _ in range(network.unit_pairs):
        even, odd, weights = as_sums(weights[0]), as_sums(weights[1]), from_item(weights, 2)
        for value in held:
            even, odd = dot(weights[0], value, even), dot(weights[1], value, odd)
            weights = from_item(weights, 2)
        for at in range(HELD_PAIRS, input_pairs):
            even, odd = dot(weights[0], inputs[at], even), dot(weights[1], inputs[at], odd)
            weights = from_item(weights, 2)
        both = _squash_pair(even, odd, network.first_shift)
        a, b, c = dot(weights[0], both, a), dot(weights[1], both, b), dot(weights[2], both, c)
        d, e = dot(weights[3], both, d), dot(weights[4], both, e)
        weights = from_item(weights, BLOCK)
    return a, b, c, d, e


@inlined
def _input(units: Array[Singles], at: int) -> Pairs:
    return pair(truncate(units[2 * at] * INPUT_ONE), truncate(units[2 * at + 1] * INPUT_ONE))


@inlined
def _squash_pair(even: Sums, odd: Sums, shift: Sums) -> Pairs:
    """`squash`, as x - x |x| / 4. Pairing clips to ±2, and the high half divides by 4."""
    clipped = pair(shift_down(even, shift), shift_down(odd, shift))
    return add(clipped, high_product(clipped, minus_magnitude(clipped)))
