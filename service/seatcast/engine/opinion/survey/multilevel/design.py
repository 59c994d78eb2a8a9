"""Laying the terms out over respondents and over the frame's cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.multilevel.regression import Scale, indicators
from seatcast.engine.opinion.survey.multilevel.terms import AREA, Term

BLOCK_CELLS = 2**17
MOST_MATCHING_STEPS = 30
MATCHED = 2e-3


@dataclass(frozen=True, eq=False)
class Design:
    frame: Frame
    terms: list[Term]
    weight: np.ndarray
    """By cell: the people whom the regression is about."""
    anchored: np.ndarray
    """By area: whether it has a previous result."""

    @cached_property
    def _starts(self) -> dict[tuple[str, ...], int]:
        """Where the levels of each variable or pair begin. An extra area holds those who gave none."""
        sizes: dict[tuple[str, ...], int] = {(AREA,): len(self.frame.areas) + 1}
        sizes |= {term.by: len(term.basis) for term in self.terms if term.by != (AREA,)}
        return dict(zip((*sizes, ()), np.cumsum([0, *sizes.values()]).tolist(), strict=True))

    @property
    def size(self) -> int:
        return self._starts[()]

    def levels(self, codes: Mapping[str, np.ndarray]) -> np.ndarray:
        """By row and term, for the terms whose variables are among `codes`."""
        columns = []
        for by, start in self._starts.items():
            if by and by[0] in codes:
                level = codes[by[0]]
                for trait in by[1:]:
                    level = level * len(self.frame.traits[trait].levels) + codes[trait]
                columns.append(start + level)
        return np.column_stack(columns).astype(np.int32)

    def cell_levels(self, cells: slice) -> np.ndarray:
        traits = {name: trait.codes[cells] for name, trait in self.frame.traits.items()}
        return self.levels({AREA: self.frame.area.codes[cells], **traits})

    def logits(self, effects: np.ndarray, cells: slice) -> np.ndarray:
        """By cell, from effects by level; further axes are kept."""
        summed = indicators(self.cell_levels(cells), self.size) @ effects.reshape(self.size, -1)
        return summed.reshape(-1, *effects.shape[1:])

    @cached_property
    def lookup(self) -> np.ndarray:
        """Standing effects are centred in each area, so that they share its vote out without moving it."""
        lookup = self._plain_lookup.copy()
        lookup[: len(self.frame.areas) + 1] -= self._standing_means()
        return lookup

    @cached_property
    def _plain_lookup(self) -> np.ndarray:
        blocks = []
        for term in self.terms:
            block, start = np.zeros((self.size, term.basis.shape[1])), self._starts[term.by]
            block[start : start + len(term.basis)] = term.basis
            if term.by == (AREA,):
                block[len(term.basis)] = self._area_weights @ term.basis / self._area_weights.sum()
            blocks.append(block)
        return np.hstack(blocks)

    @cached_property
    def standing(self) -> np.ndarray:
        """By coefficient."""
        return np.concatenate([np.full(term.basis.shape[1], term.standing) for term in self.terms])

    @cached_property
    def real(self) -> np.ndarray:
        """By coefficient."""
        return np.concatenate([np.full(term.basis.shape[1], term.real) for term in self.terms])

    def priors(self, swing: Scale, choices: int) -> tuple[np.ndarray, np.ndarray, tuple[Scale, ...]]:
        """The `spread`, `scale_of` and `scales` of a regression."""
        scales = (swing, *(term.scale for term in self.terms if isinstance(term.scale, Scale)))
        spread, scale_of = [], []
        for term in self.terms:
            size = term.basis.shape[1]
            spread.append(np.broadcast_to(term.spread, (size, choices)))
            own = isinstance(term.scale, Scale)
            scale_of += [scales.index(term.scale) if own else 0 if term.scale else -1] * size
        return np.concatenate(spread), np.array(scale_of), scales

    def area_shares(self, effects: np.ndarray) -> tuple[np.ndarray, float]:
        """The shares in each area under effects by level and choice, and how much cells dampen a swing.

        Where every cell is sure of its vote, a shift of the logits moves the area's shares by little.
        """
        sums, variance = np.zeros((len(self.frame.areas), effects.shape[1])), 0.0
        for cells in self.blocks():
            shares = softmax(self.logits(effects, cells), axis=1)
            votes = self.weight[cells, None] * shares
            sums += indicators(self.frame.area.codes[cells, None], len(sums)).T @ votes
            variance += (votes * (1 - shares)).sum()
        shares = sums / self._area_weights[:, None]
        return shares, max(variance / (sums * (1 - shares)).sum(), 0.1)

    def matching_shift(self, effects: np.ndarray, target: np.ndarray) -> np.ndarray:
        """By area and choice: what to add to the effects so that the area's shares are `target`. NaN asks for none."""
        shifted = effects.copy()
        for _ in range(MOST_MATCHING_STEPS):
            shares, damping = self.area_shares(shifted)
            gap = np.nan_to_num(np.log(target / shares))
            shifted[: len(gap)] += gap / damping**0.5
            if abs(gap).max() < MATCHED:
                break
        return (shifted - effects)[: len(target)]

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + BLOCK_CELLS) for start in range(0, len(self.weight), BLOCK_CELLS))

    @cached_property
    def _area_weights(self) -> np.ndarray:
        return np.bincount(self.frame.area.codes, self.weight)

    def _standing_means(self) -> np.ndarray:
        """By area and coefficient: the mean of the area's people.

        An area without a previous result takes the nation's, so that its own make-up sets it apart.
        """
        areas = len(self.frame.areas)
        people = sparse.csr_array((areas, self.size))
        for cells in self.blocks():
            in_area = indicators(self.frame.area.codes[cells, None], areas).T * self.weight[cells]
            people += in_area @ indicators(self.cell_levels(cells), self.size)
        totals = np.column_stack([people @ (self._plain_lookup * self.standing), self._area_weights])
        nation = totals[self.anchored | ~self.anchored.any()].sum(axis=0)
        totals = np.vstack([np.where(self.anchored[:, None], totals, nation), nation])
        return totals[:, :-1] / totals[:, -1:]
