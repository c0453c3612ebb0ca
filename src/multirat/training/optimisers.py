"""Two ask/tell optimisers that maximise a noisy score. They know nothing of radios."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multirat.traffic.episode import Rows

NOISE_TABLE = 2**18


def centred_ranks(scores: Rows) -> Rows:
    """From -0.5 to 0.5. Tied scores share a rank, so if all tie, all are 0."""
    ordered = np.sort(scores)
    twice = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - 1
    ranks: Rows = twice / (2 * (len(scores) - 1)) - 0.5
    return ranks


class EvolutionStrategy:
    """Salimans et al. (2017): mirrored pairs from a table of noise, centred ranks, and Adam."""

    def __init__(self, mean: Rows, population: int, rng: np.random.Generator) -> None:
        self.mean, self.sigma, self.learning_rate = mean.astype(np.float32), 0.1, 0.03
        self.weight_decay = 0.0  # times the learning rate, the share of the mean lost in a step
        self._rng, self._steps = rng, 0
        table = rng.standard_normal(NOISE_TABLE + len(mean), np.float32)
        self._table = sliding_window_view(table, len(mean))
        self._candidates = np.empty((2, population // 2, len(mean)), np.float32)
        self._momentum, self._spread = np.zeros((2, len(mean)), np.float32)

    def ask(self) -> Rows:
        plus, minus = self._candidates
        self._noise = self._table[self._rng.integers(NOISE_TABLE, size=len(plus))]
        self._noise *= self.sigma
        np.add(self.mean, self._noise, out=plus)
        np.subtract(self.mean, self._noise, out=minus)
        return self._candidates.reshape(-1, len(self.mean))

    def tell(self, scores: Rows) -> None:
        plus, minus = centred_ranks(scores).astype(np.float32).reshape(2, -1)
        # Not `@`: a threaded BLAS would make the result depend on the number of threads.
        gradient = np.einsum("p,pw->w", plus - minus, self._noise) / (self.sigma * len(scores))
        self._steps += 1
        self._momentum += 0.1 * (gradient - self._momentum)
        self._spread += 0.001 * (gradient**2 - self._spread)
        unbiased = (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        step = self.learning_rate * unbiased * self._momentum / (np.sqrt(self._spread) + 1e-8)
        self.mean = self.mean * (1 - self.learning_rate * self.weight_decay) + step


class CrossEntropy:
    """Refit a Gaussian to the best candidates. It suits few parameters and flat stretches."""

    def __init__(self, mean: Rows, spread: Rows, population: int, rng: np.random.Generator) -> None:
        self.mean, self._spread, self._population, self._rng = mean, spread, population, rng

    def ask(self) -> Rows:
        self._candidates = self._rng.normal(
            self.mean, self._spread, (self._population, len(self.mean))
        )
        return self._candidates

    def tell(self, scores: Rows) -> None:
        elite = self._candidates[np.argsort(-scores, kind="stable")[: self._population // 6]]
        # Spread about the old mean stays wide while the mean is still moving.
        spread = np.sqrt(np.mean((elite - self.mean) ** 2, axis=0))
        self._spread = 0.5 * self._spread + 0.5 * spread
        self.mean = 0.3 * self.mean + 0.7 * elite.mean(axis=0)
