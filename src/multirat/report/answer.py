"""A training's outcome in plain words."""

from multirat.jobs.train import Training
from multirat.report.tables import percent, runs_note
from multirat.training.contest import NETWORK, PRICES, RULE

NOTICEABLE = 0.0005


def best_simple(training: Training) -> str:
    """The best policy, other than the one kept, that a person could write down."""
    scores = training.comparison.policies
    simple = set(training.contenders) - {NETWORK, PRICES, "random", training.policy.name}
    return max(sorted(simple), key=lambda name: scores[name].reward)


def verdict(training: Training) -> list[str]:
    kept, comparison, other = training.policy.name, training.comparison, best_simple(training)
    score, other_reward = comparison.policies[kept], comparison.policies[other].reward
    if training.policy.origin["method"] == "paper":
        choice = "Kept the paper's network."
    elif kept == NETWORK:
        choice = "Kept the network: it did best on the validation days."
    else:
        name = {RULE: "the rule", PRICES: "the price policy"}.get(kept, kept)
        choice = f"Kept {name}: it is simpler than the network, and as good on the validation days."
    if score.share_of_bound is None:
        return [choice, "No policy can earn anything on these days."]
    sentences = [
        choice,
        f"It earns {percent(score.share_of_bound)} of the bound, which no policy can exceed even "
        f"if it knows the future.",
    ]
    gain = score.reward / other_reward - 1 if other_reward else None
    if gain is not None:
        size = f"{100 * abs(gain):.1f} % {'more' if gain > 0 else 'less'} than"
        size = size if abs(gain) >= NOTICEABLE else "the same as"
        which = (
            "the best simple policy" if kept in (NETWORK, PRICES) else "the best other simple one"
        )
        sentences.append(f"That is {size} {which}, {other}.")
    if verdicts := comparison.requirements.get(kept):
        failed = [v.label for v in verdicts if not v.passed]
        outcome = (
            f"FAILS the requirement on {' and '.join(failed)}"
            if failed
            else "meets every requirement"
        )
        sentences.append(f"In {runs_note(comparison.requirements)} it {outcome}.")
    return sentences


def limits(training: Training) -> str:
    gains = dict(sorted(training.budget_gains.items(), key=lambda item: -item[1]))
    tightest = next(iter(gains))
    if gains[tightest] < NOTICEABLE:
        return "No budget limits this node: 10 % more of any would earn nothing more."
    each = [
        f"{name} {f'{100 * gain:.1f} % more' if gain >= NOTICEABLE else 'nothing more'}"
        for name, gain in gains.items()
    ]
    return (
        f"The {tightest} limits this node most. At best, 10 % more would earn: {', '.join(each)}."
    )
