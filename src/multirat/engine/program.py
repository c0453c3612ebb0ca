"""A policy as the engine runs it: the shape that candidates share, without their parameters."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Annotated, NamedTuple

import numpy as np

from multirat.engine.structs import Array, Float32, Int32, Memory, Struct, address, fill
from multirat.scenario.radio import MAX_RADIOS

BLOCK = 5  # units summed side by side; the paper's layers are multiples of it
MAX_INPUTS = 128
MAX_LAYERS = 5
PADDING = -1
STEP_SIZE = 3  # a rule's step is a rank and its two conditions


class Kind(IntEnum):
    NETWORK = 0
    RULE = 1
    RANDOM = 2


class Quantity(IntEnum):
    """What a policy can see. See docs/policies.md. From `QUOTA_LEFT` on, each is a radio's."""

    PRIORITY = auto()
    SIZE = auto()
    TIME_OF_DAY = auto()
    ENERGY_LEFT = auto()
    ENERGY_PACE = auto()
    QUICK_RATE = auto()
    SLOW_RATE = auto()
    BACKLOG = auto()
    QUOTA_LEFT = auto()
    QUOTA_USED = auto()
    QUOTA_PACE = auto()
    WAIT = auto()
    UP = auto()
    ENERGY_COST = auto()
    REWARD = auto()
    PRICED_COST = auto()
    OUTBOX_VALUE = auto()
    OUTBOX_BYTES = auto()
    OUTBOX_AGE = auto()


class Input(NamedTuple):
    """`gain * v + offset`, where v is `x / unit`, or `x / (x + unit)` if it saturates."""

    quantity: Quantity
    radio: int = 0
    unit: float = 1.0
    saturates: bool = False
    gain: float = 2.0
    offset: float = -1.0


class Senses(NamedTuple):
    """A policy's inputs, and the figures that some of them are measured against."""

    inputs: Sequence[Input] = ()
    mean_interval_s: float = 1.0
    price_a_joule: float = 0.0
    quota_prices: Sequence[float] = ()


class InputSpec(Struct):
    quantity: Int32
    radio: Int32
    unit: Float32
    saturates: Int32
    gain: Float32
    offset: Float32


class Layer(Struct):
    """Inputs and every layer's units lie in one row. A layer sums a stretch of it."""

    first: int
    end: int
    blocks: int
    first_weight: int


class ProgramSpec(Struct):
    kind: int
    parameter_count: int
    weight_count: int
    weight_order: Array[Int32]
    tier_count: int
    tracks_rates: int
    mean_interval_s: float
    price_a_joule: float
    quota_prices: Annotated[Array[float], MAX_RADIOS]
    layer_count: int
    layers: Annotated[Array[Layer], MAX_LAYERS]
    input_count: int
    inputs: Annotated[Array[InputSpec], MAX_INPUTS]


class Program:
    def __init__(self, kind: Kind, order: Memory, unit_count: int, senses: Senses) -> None:
        self.order = order.astype(np.int32)  # for each weight in the kernel, its parameter
        self.parameter_count, self.unit_count = int(order.max(initial=-1)) + 1, unit_count
        self.memory = ProgramSpec.zeros()
        spec, rates = self.memory[0], {Quantity.QUICK_RATE, Quantity.SLOW_RATE}
        fill(
            spec,
            kind=kind,
            parameter_count=self.parameter_count,
            weight_count=len(order),
            weight_order=address(self.order),
            tracks_rates=any(item.quantity in rates for item in senses.inputs),
            mean_interval_s=senses.mean_interval_s,
            price_a_joule=senses.price_a_joule,
            input_count=len(senses.inputs),
        )
        spec["quota_prices"][: len(senses.quota_prices)] = senses.quota_prices
        for index, item in enumerate(senses.inputs):
            # Multiplying is quicker than dividing, so a linear input's unit moves into its gain.
            gain = item.gain if item.saturates else item.gain / item.unit
            spec["inputs"][index] = tuple(item._replace(gain=gain))


def layer_shapes(widths: Sequence[int], skips: bool) -> list[tuple[int, int]]:
    """Each layer's units and what it sums. With `skips`, the last sums all before it."""
    shapes = list(zip(widths[1:], widths, strict=False))
    return [*shapes[:-1], (widths[-1], sum(widths[:-1]))] if skips else shapes


def network_program(senses: Senses, widths: Sequence[int], skips: bool) -> Program:
    """Parameters go layer by layer and unit by unit: a bias, then the weights."""
    parts: list[Memory] = []
    layers, taken = [], 0
    for depth, (units, summed) in enumerate(layer_shapes(widths, skips), start=1):
        end, blocks = sum(widths[:depth]), -(-units // BLOCK)
        layers.append((end - summed, end, blocks, sum(map(len, parts))))
        parts.append(_in_blocks(taken + np.arange(units * (1 + summed)).reshape(units, -1)))
        taken += units * (1 + summed)
    program = Program(Kind.NETWORK, np.concatenate(parts), sum(widths) + BLOCK, senses)
    fill(program.memory, layer_count=len(layers))
    program.memory["layers"][0, : len(layers)] = layers
    return program


def _in_blocks(table: Memory) -> Memory:
    """A layer's parameters in the order that the kernel reads them: five units side by side."""
    padded = np.pad(table, ((0, -len(table) % BLOCK), (0, 0)), constant_values=PADDING)
    return padded.reshape(-1, BLOCK, table.shape[1]).transpose(0, 2, 1).ravel()


def rule_program(tiers: int, actions: int) -> Program:
    """Parameters go tier by tier: a least priority, then a step for each action."""
    order = np.arange(tiers * (1 + STEP_SIZE * actions))
    program = Program(Kind.RULE, order, 2 * actions, Senses())
    program.memory["tier_count"] = tiers
    return program


def random_program(actions: int) -> Program:
    return Program(Kind.RANDOM, np.arange(0), 3 * actions, Senses())
