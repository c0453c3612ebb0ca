"""The network in floats and in 16-bit integers, beside plain NumPy."""

import numpy as np
import pytest

from multirat import parallel
from multirat.engine.integers import IS_X86
from multirat.engine.program import Input, Quantity, Senses
from multirat.engine.quantised import can_quantise
from multirat.engine.rollout import Simulator
from multirat.policies import Network
from multirat.policies.senses import Scales, paper_senses
from multirat.scenario import load_scenario
from multirat.traffic.episode import Episode
from multirat.traffic.synthetic import draw_episode

# Every action is always allowed, so a choice depends on the network alone. With seven actions,
# the outputs take more than one block.
MORE_RADIOS = {f"radios.r{n}": {"bitrate": "50 kbps", "power": "1 W"} for n in range(4)}
RICH = load_scenario(
    "paper", {"battery.lifetime": "1 d", "traffic.mean_interval": "60 s"} | MORE_RADIOS
)
PACKETS = draw_episode(RICH, np.random.default_rng(0)).packets[:600]
on_x86 = pytest.mark.skipif(not IS_X86, reason="other processors keep to floats")


def two_parabolas(x):
    clipped = np.clip(x, -2, 2)
    return clipped * (1 - abs(clipped) / 4)


def blank(input_count, hidden, skips=False, offset=-1.0):
    """Its inputs are priority and size in turn, each on another scale."""
    inputs = [
        Input(Quantity.SIZE, unit=20 * n, saturates=True, offset=offset)
        if n % 2
        else Input(Quantity.PRIORITY, unit=0.2 + n / 4, offset=offset)
        for n in range(input_count)
    ]
    return Network.zeros(RICH, Senses(inputs), hidden, skips)


def numpy_scores(network):
    size, seen = PACKETS["size_bytes"], []
    for item in network.inputs:
        value = size / (size + item.unit) if item.saturates else PACKETS["priority"] / item.unit
        seen.append(np.minimum(item.gain * value + item.offset, 7))
    layers = [np.array(seen)]
    for depth, table in enumerate(map(np.array, network.layers), start=1):
        fed = np.vstack(layers) if network.skips and depth == len(network.layers) else layers[-1]
        scores = table[:, :1] + table[:, 1:] @ fed
        layers.append(two_parabolas(scores))
    return scores


def regrets(network, quantises):
    """For each packet, how far the score of the engine's choice is below the best."""
    simulator = Simulator(RICH, network.program, quantises=quantises)
    (ledger,) = simulator.follow(network.parameters, [Episode(1, PACKETS, [])]).ledgers
    scores = numpy_scores(network)
    return scores.max(axis=0) - scores[ledger["action"], np.arange(len(PACKETS))]


def randomised(network, spread, count):
    rng = np.random.default_rng(network.widths)
    for _ in range(count):
        yield network.with_parameters(rng.normal(0, spread, len(network.parameters)))


def test_the_stated_error_of_tanh():
    x = np.linspace(-9, 9, 100_001)
    assert 0.04 < abs(two_parabolas(x) - np.tanh(x)).max() < 0.044


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("hidden", [(), (1,), (45, 5), (7, 3), (6, 11, 4)])
def test_a_network_chooses_as_plain_numpy_does(hidden, skips):
    for network in randomised(blank(8, hidden, skips), 0.7, 5):
        assert not regrets(network, quantises=False).any()


@on_x86
@pytest.mark.parametrize("spread", [0.1, 0.7, 2])
@pytest.mark.parametrize(
    ("input_count", "hidden"),
    [(8, (45, 5)), (6, (45, 5)), (20, (45, 5)), (1, (6, 1)), (9, (10, 4)), (8, (128, 5))],
)
def test_integers_change_a_choice_only_between_near_ties(input_count, hidden, spread):
    network = blank(input_count, hidden)
    assert can_quantise(network.program)
    found = np.array([regrets(one, quantises=True) for one in randomised(network, spread, 20)])
    assert np.mean(found > 0) < 0.005
    assert found.max() < 0.1 * spread ** len(hidden)


@on_x86
@pytest.mark.parametrize("weight", [-500, -8, -1, 0.01, 1, 7.99, 500])
@pytest.mark.parametrize("input_count", [8, 128])
def test_no_sum_overflows_with_the_largest_inputs_and_equal_weights(input_count, weight):
    network = blank(input_count, (45, 5), offset=7.0)
    first, second, last = network.tables(parameters := network.parameters)
    first[:] = second[:] = weight
    last[1:3, 1:] = [[1], [-1]]  # the choice shows the sign of the second layer
    assert not regrets(network.with_parameters(parameters), quantises=True).any()


@pytest.mark.parametrize(
    ("hidden", "skips"), [((45, 5), True), ((45, 6), False), ((45, 5, 5), False)]
)
def test_other_shapes_keep_to_floats(hidden, skips):
    for network in randomised(blank(8, hidden, skips), 0.7, 5):
        assert not regrets(network, quantises=True).any()


@on_x86
def test_integers_rank_the_papers_candidates_as_floats_do_in_any_lane():
    scenario, rng = load_scenario("paper"), np.random.default_rng(0)
    day = [draw_episode(scenario, rng)]
    network = Network.zeros(
        scenario, paper_senses(scenario, Scales.of(scenario, day)), (45, 5), False
    )
    spreads = rng.uniform(0.1, 1, (100, 1))  # so that lanes need different scales
    candidates = rng.normal(0, spreads, (100, len(network.parameters)))
    floats, integers = (
        Simulator(scenario, network.program, quantises=choice).score(candidates, day)["reward"][0]
        for choice in (False, True)
    )
    assert 0 < abs(integers - floats).mean() < 0.001 * floats.mean()

    token = parallel.threads.set(1)
    alone = Simulator(scenario, network.program, quantises=True)
    parallel.threads.reset(token)
    assert [alone.score(own[None], day)["reward"].item() for own in candidates] == list(integers)
