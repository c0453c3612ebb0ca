"""The exported C: its reward, and its cost on an emulated Cortex-M0+ beside emlearn's export."""

import sys
import tempfile
from pathlib import Path

import emlearn
import numpy as np
from emlearn.net import c_generate_net_loadable
from harness import Targets

import multirat
from multirat.traffic.days import DrawnDays

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import cortex

PROFILED_PACKETS = 600
LEAN = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"


def on_cortex(policy, folder):
    """Flash with all of the module in it, state, the deepest stack, and instructions."""
    module = folder / "multirat_policy.c"
    flash_bytes = cortex.link(folder / "module.elf", [module], "multirat_decide").flash_bytes
    board = cortex.link(folder / "all.elf", [cortex.DRIVER, module], "drive", f"-I{folder}")
    calls = board.profile("multirat_decide")
    events = cortex.events_of(DrawnDays(policy.scenario).test(1, 0))
    board.drive(events[:PROFILED_PACKETS])
    instructions, stack_bytes = np.transpose(calls)
    return flash_bytes, board.state_bytes, stack_bytes.max(), instructions


def by_emlearn(network, folder):
    """The network alone, with the float and tanh routines that it needs."""
    tables = [np.array(layer) for layer in network.layers]
    activations = ["tanh"] * (len(tables) - 1) + ["softmax"]
    weights, biases = [table[:, 1:].T for table in tables], [table[:, 0] for table in tables]
    source = c_generate_net_loadable(activations, weights, biases, prefix="net")
    source += "\nint predict(const float *x) { return eml_net_predict(&net, x, 8); }\n"
    (folder / "eml.c").write_text(source)
    options = f"-I{emlearn.includedir}", *LEAN, "-lm", "-lc_nano", "-lgcc"
    board = cortex.link(folder / "eml.elf", [folder / "eml.c"], "predict", *options)
    calls = board.profile("predict")
    for inputs in np.random.default_rng(0).uniform(-1, 1, (50, 8)).astype(np.float32):
        board.cpu.mem_write(cortex.RAM, inputs.tobytes())
        board.call("predict", cortex.RAM)
    return board.flash_bytes, np.mean([instructions for instructions, _ in calls])


def measure(targets, label, policy, folder):
    score = multirat.export(policy, folder, seed=1).score
    is_limited = policy.scenario.name in ("paper", "field")
    share = 100 * score.c_reward / score.python_reward
    targets.at_least(f"{label}: the C's reward", share, 99.8 if is_limited else 99.5, "%")
    targets.at_most(f"  decisions refused, of {score.packets:,}", score.refused, 0)
    flash_bytes, state_bytes, stack_bytes, instructions = on_cortex(policy, folder)
    figures = {
        "flash": (flash_bytes, 4000),
        "state": (state_bytes, 128),
        "stack": (stack_bytes, 256),
    }
    for name, (value, most) in (figures | {"instructions": (instructions.max(), 10_000)}).items():
        if is_limited:
            targets.at_most(f"  {name}", value, most)
        else:
            targets.note(f"  {name}", value)
    return flash_bytes, instructions.mean()


with Targets() as targets, tempfile.TemporaryDirectory() as name:
    policy = multirat.train("paper", method="paper").policy
    flash_bytes, instructions = measure(targets, "the paper's network", policy, Path(name))
    their_bytes, their_instructions = by_emlearn(policy.method, Path(name))
    label = (
        f"  emlearn's {their_instructions:,.0f} instructions over our mean of {instructions:,.0f}"
    )
    targets.at_least(label, their_instructions / instructions, 5, "x")
    targets.at_least(
        f"  its {their_bytes:,} B of flash over ours", their_bytes / flash_bytes, 2, "x"
    )
    for preset in multirat.preset_names():
        contenders = multirat.train(preset).contenders
        for kind in ("network", "rule", "prices"):
            measure(targets, f"{preset}, {kind}", contenders[kind], Path(name))
