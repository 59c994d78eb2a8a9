"""Completes each name's map of previous shares, where a party is new or a district gives no votes."""

from collections.abc import Mapping, Sequence

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS

# Stand-ins for a previous share that nobody gave. Polls override them; they only weigh the unpolled.
NEWCOMER_SHARE = 0.005
NEWCOMERS_SHARE = 0.02
UNKNOWN_OTHERS_SHARE = 0.02
# A party that enters a district does about half as well there as where it already stood.
ENTRANT_RATIO = 0.5

Column = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""One name's districts, and its `share`, `known` and `contested` in each."""


class Maps:
    """Arrays are by district. `by_name` holds each name's previous shares, by the district's position."""

    def __init__(
        self,
        election: Election,
        size: np.ndarray,
        has_votes: np.ndarray,
        region: np.ndarray,
        by_name: Mapping[str, Mapping[int, float]],
    ) -> None:
        self.election, self.size, self.has_votes, self.by_name = election, size, has_votes, by_name
        self.region = region
        newcomers = sum(p.previous_percent is None and not self._past(p.id).any() for p in election.parties)
        self.newcomer_share = min(NEWCOMER_SHARE, NEWCOMERS_SHARE / max(newcomers, 1))

    def of_party(self, row: int, declared: frozenset[int] | None, entries: Sequence[int]) -> Column:
        """`declared` are the districts of its `stands_in`, and `entries` any more that it must enter."""
        party = self.election.parties[row]
        past = self._past(party.id)
        model = past if past.any() else self._copied(row)
        stands = self._standing(row, declared, model)
        stands[list(entries)] = True
        if model.any():
            guess = self._average(model, model > 0) * np.where(self.has_votes, ENTRANT_RATIO, 1)
            share = np.where(model > 0, model, guess) * stands
        else:
            share = stands.astype(float)
        if stands.any() and not past.any():
            if party.previous_percent is None:
                share *= self.newcomer_share / np.average(share, weights=self.size * stands)
            else:
                share *= party.previous_percent / 100 / np.average(share, weights=self.size)
        return self._column(stands, share, model > 0, past > 0)

    def of_local(self, name: str) -> Column:
        shares = {position: share for position, share in self.by_name[name].items() if share}
        known = np.ones(len(shares), bool)
        return np.array(list(shares)), np.array(list(shares.values())), known, known

    def of_others(self) -> Column:
        past = self._past(OTHERS)
        if self.has_votes.any():
            guess = self._average(past, self.has_votes)
        elif all(percent := [party.previous_percent for party in self.election.parties]):
            guess = np.full(len(past), 1 - sum(filter(None, percent)) / 100)
        else:
            guess = np.full(len(past), UNKNOWN_OTHERS_SHARE)
        everywhere = np.ones(len(past), bool)
        return self._column(everywhere, np.where(self.has_votes, past, guess), self.has_votes, past > 0)

    def _standing(self, row: int, declared: frozenset[int] | None, model: np.ndarray) -> np.ndarray:
        if declared is not None:
            return np.isin(np.arange(len(model)), list(declared))
        if model.any():
            usual = self._average(model > 0, self.has_votes) >= 0.5
            return np.where(self.has_votes, model > 0, usual)
        # A table that lists a new party with no votes, in some districts only, says where it stands.
        named = np.isin(np.arange(len(model)), list(self.by_name.get(self.election.party_ids[row], ())))
        return named | ~self.has_votes if named.any() else ~named

    def _copied(self, row: int) -> np.ndarray:
        """The map of the party that a new one is `like`, or of the one that this is like in turn."""
        election = self.election
        for _ in election.parties:
            like = election.parties[row].like
            if like is None:
                break
            name = election.identify(like) or like
            if (past := sum(map(self._past, election.groups.get(name, (name,))), self._past(""))).any():
                return past
            if name not in election.party_ids:
                break
            row = election.party_ids.index(name)
        return np.zeros(len(self.size))

    def _past(self, name: str) -> np.ndarray:
        shares = np.zeros(len(self.size))
        found = self.by_name.get(name, {})
        shares[list(found)] = list(found.values())
        return shares

    def _average(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """By district: the mean over the districts `among` in its region or, if there is none, anywhere."""
        weight = self.size * among
        total, mass = np.bincount(self.region, weight * values), np.bincount(self.region, weight)
        overall = np.full(len(mass), total.sum() / mass.sum())
        return np.divide(total, mass, out=overall, where=mass > 0)[self.region]

    @staticmethod
    def _column(stands: np.ndarray, share: np.ndarray, known: np.ndarray, contested: np.ndarray) -> Column:
        return np.flatnonzero(stands), share[stands], known[stands], contested[stands]
