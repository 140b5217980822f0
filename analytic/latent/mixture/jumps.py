"""A move that takes a Gibbs chain to another mode, which changing one row at a time may never reach."""

from itertools import permutations

import numpy as np

from bayeszoo.analytic.core.data import Data
from bayeszoo.analytic.core.special import log_rising
from bayeszoo.analytic.core.types import Array
from bayeszoo.analytic.latent.mixture.arrays import choose, log_sum
from bayeszoo.analytic.latent.mixture.model import Mixture

# The proposal is averaged over all K! namings.
_MOST_COMPONENTS = 6
_MOST_CHANCES = 1e8
_LEAST_LOG_CHANCE = -700.0


def affordable(guides: int, n_components: int, n_rows: int) -> bool:
    """Say whether jumps would cost little beside the sweeps."""
    return n_components <= _MOST_COMPONENTS and guides * n_components * n_rows <= _MOST_CHANCES


class Jumps:
    """Metropolis-Hastings proposals of a whole new labelling, like one of the `guides`.

    A guide is a labelling that some chain reached. Every row draws its label from the components that the
    guide implies, under a random naming; without that, a mode would count once for each name it was found by.
    """

    def __init__(self, mix: Mixture, rows: Data, guides: Array) -> None:
        self._mix, self._rows = mix, rows
        self._namings = np.array(list(permutations(range(mix.n_components))))
        statistics = mix._statistics(rows, guides)
        self._log_chances = np.empty((len(guides), mix.n_components, len(rows)))
        for g, chances in enumerate(self._log_chances):
            column = mix._stack._posterior(statistics[g])._at((slice(None), None))
            joint = np.log(mix.weights + statistics[g].count)[:, None] + column._log_predictive(rows)
            chances[:] = np.maximum(joint - log_sum(joint), _LEAST_LOG_CHANCE)

    def __call__(self, labels: Array, rng: np.random.Generator) -> None:
        """Replace each chain's labels in place, or keep them, so that the posterior is left as it is."""
        chances = self._log_chances[rng.integers(len(self._log_chances), size=len(labels))]
        names = rng.choice(self._namings, len(labels))
        proposed = np.take_along_axis(names, choose(chances.mT, rng), axis=1)
        old, new = self._log_importance(np.concatenate([labels, proposed])).reshape(2, -1)
        accepted = new - old > -rng.standard_exponential(len(labels))
        labels[accepted] = proposed[accepted]

    def _log_importance(self, labels: Array) -> Array:
        """Return each labelling's log posterior less its log chance of being proposed, up to a constant."""
        mix, components = self._mix, np.arange(self._mix.n_components)
        statistics = mix._statistics(self._rows, labels, scored=True)
        terms = mix._stack._evidence(statistics) + log_rising(mix.weights, statistics.count)
        members = (labels[:, None] == components[:, None]).astype(float)
        # By labelling, its component, guide, and the guide's component.
        fits = np.tensordot(members, self._log_chances, (2, 2))
        by_naming = sum(fits[:, self._namings[:, k], :, k] for k in components)
        return np.asarray(terms.sum(axis=-1) - log_sum(log_sum(np.asarray(by_naming)), 1))
