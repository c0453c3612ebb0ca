"""A small dense network that scores each action."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, PlainSerializer

from multirat.engine.program import (
    MAX_INPUTS,
    MAX_LAYERS,
    Input,
    Program,
    Quantity,
    Senses,
    layer_shapes,
    network_program,
)
from multirat.engine.structs import Memory
from multirat.policies.stored import Amount, Runnable, Scale, Stored, Weight
from multirat.scenario import Scenario
from multirat.scenario.radio import MAX_RADIOS


def _by_name(name: Any) -> Any:
    return Quantity.__members__.get(name.upper(), name) if isinstance(name, str) else name


class StoredInput(Stored):
    quantity: Annotated[
        Quantity, BeforeValidator(_by_name), PlainSerializer(lambda known: known.name.lower())
    ]
    radio: int = Field(ge=0, lt=MAX_RADIOS)
    unit: Scale
    saturates: bool
    gain: Annotated[Weight, Field(gt=0)]
    offset: Annotated[float, Field(ge=-7, le=7)]


class Network(Stored):
    """Each layer lists its units, and each unit its bias and then its weights.

    The outputs are a score for each action, then for each radio that holds the age at which
    its outbox leaves, then for each the silence after which it leaves.
    """

    kind: Literal["network"] = "network"
    inputs: list[StoredInput] = Field(min_length=1, max_length=MAX_INPUTS)
    mean_interval_s: Scale
    price_a_joule: Amount
    quota_prices: list[Amount] = Field(max_length=MAX_RADIOS)
    skips: bool  # the last layer also sees the inputs and every earlier layer
    layers: list[list[list[Weight]]] = Field(min_length=1, max_length=MAX_LAYERS)

    @classmethod
    def zeros(
        cls, scenario: Scenario, senses: Senses, hidden: tuple[int, ...], skips: bool
    ) -> Self:
        widths = [len(senses.inputs), *hidden, output_count(scenario)]
        return cls(
            inputs=[StoredInput(**item._asdict()) for item in senses.inputs],
            mean_interval_s=senses.mean_interval_s,
            price_a_joule=senses.price_a_joule,
            quota_prices=list(senses.quota_prices),
            skips=skips,
            layers=[[[0.0] * (1 + fed)] * units for units, fed in layer_shapes(widths, skips)],
        )

    @property
    def widths(self) -> list[int]:
        return [len(self.inputs), *map(len, self.layers)]

    @property
    def senses(self) -> Senses:
        inputs = [Input(**dict(item)) for item in self.inputs]
        return Senses(inputs, self.mean_interval_s, self.price_a_joule, self.quota_prices)

    @property
    def program(self) -> Program:
        return network_program(self.senses, self.widths, self.skips)

    @property
    def parameters(self) -> Memory:
        return np.concatenate([np.ravel(layer) for layer in self.layers], dtype=np.float32)

    def tables(self, parameters: Memory) -> list[Memory]:
        """Views of a parameter vector, one for each layer."""
        shapes = layer_shapes(self.widths, self.skips)
        parts = np.split(parameters, np.cumsum([units * (1 + fed) for units, fed in shapes])[:-1])
        return [part.reshape(units, -1) for part, (units, _) in zip(parts, shapes, strict=True)]

    def with_parameters(self, parameters: Memory) -> Self:
        layers = [table.tolist() for table in self.tables(parameters.astype(np.float32))]
        return self.model_copy(update={"layers": layers})

    def check(self, scenario: Scenario) -> None:
        shapes = layer_shapes(self.widths, self.skips)
        for layer, (_, fed) in zip(self.layers, shapes, strict=True):
            if {len(unit) for unit in layer} != {1 + fed}:
                raise ValueError(f"each unit of a layer fed by {fed} needs {1 + fed} numbers")
        if self.widths[-1] != output_count(scenario):
            raise ValueError(f"the last layer needs {output_count(scenario)} units")
        if max(item.radio for item in self.inputs) >= len(scenario.radios):
            raise ValueError("an input names a radio that the scenario lacks")

    def runnable(self, scenario: Scenario) -> Runnable:
        return Runnable(self.program, self.parameters)

    def describe(self, scenario: Scenario) -> list[str]:
        shape = "-".join(map(str, self.widths))
        return [f"a {shape} network with {len(self.parameters)} parameters"]


def output_count(scenario: Scenario) -> int:
    return len(scenario.actions) + 2 * len(scenario.holders)
