"""How well a published forecast foretold the result, in seats, shares and winners.

With y the result, and X and X′ drawn from the forecast independently:

    CRPS = E|X − y| − E|X − X′| / 2
    Brier score of a district = Σ over its parties of (p_win − won)²
    log loss of a district = −ln p_win of its winner
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from seatcast.engine.arrays.estimates import estimate_rows, estimate_seats
from seatcast.engine.arrays.shapes import Float, Num
from seatcast.engine.declared.election import MAX_DISTRICTS, MAX_PARTIES, Election
from seatcast.engine.declared.names import OTHERS, UNLISTED, Finder, by_id, is_remainder
from seatcast.engine.declared.options import Limits, Name, Options, Percent, SeatCount, VoteCount
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.outcomes.area_scores import AreaResult, Document, PlaceScores, score_areas
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.margin_scores import MarginScores, leaders, score_margins, shows_winner

# Stored shares are float32, so a share that is certain can miss itself by this much.
ROUNDING = 1e-4
Support = Num[np.ndarray, "value"]
BANDS = 10
# A winner who won in no draw would make the log loss infinite.
LEAST_CHANCE = 1e-5
NO_SEAT = {"distribution": [1.0], "low": 0, "high": 0, "mode": 0}


@dataclass(frozen=True)
class Miss:
    id: str
    actual: float
    mean: float
    low: float
    high: float
    crps: float
    """The continuous ranked probability score: the absolute error of the whole distribution."""
    covered: bool
    """Whether the central 90% held the result."""
    quantile: float
    """The probability that was given to a lower result, and half of that given to this one."""


@dataclass(frozen=True)
class Accuracy:
    mae: float
    """The mean absolute error of the forecast's means."""
    crps: float
    coverage: float
    """The share of results inside their central 90% intervals."""


def miss_of_draws(name: str, draws: Num[np.ndarray, "draw"], actual: float) -> Miss:
    estimate = estimate_rows(draws[None])[0]
    values, probabilities = np.sort(draws).astype(float), np.full(len(draws), 1 / len(draws))
    return miss(name, values, probabilities, (estimate.low, estimate.high), actual)


def miss(
    name: str, values: Support, probabilities: Support, interval: tuple[float, float], actual: float
) -> Miss:
    """Score a distribution over rising `values`."""
    middle = probabilities.cumsum() - probabilities / 2
    half_spread = (probabilities * (2 * middle - 1) * values).sum()
    return Miss(
        id=name,
        actual=actual,
        mean=float((probabilities * values).sum()),
        low=interval[0],
        high=interval[1],
        crps=max(float((probabilities * np.abs(values - actual)).sum() - half_spread), 0),
        covered=interval[0] - ROUNDING <= actual <= interval[1] + ROUNDING,
        quantile=float((probabilities * (1 + np.sign(actual - values))).sum() / 2),
    )


def accuracy(misses: Sequence[Miss]) -> Accuracy:
    table = [(abs(miss.mean - miss.actual), miss.crps, miss.covered) for miss in misses]
    return Accuracy(*np.mean(table, axis=0).tolist())


@dataclass(frozen=True, kw_only=True)
class Actual(Options):
    """Any part of the result. A party or candidate that the forecast did not know goes under `others`."""

    seats: Annotated[dict[Name, SeatCount], Limits(max_length=2 * MAX_PARTIES)] | None = None
    """By party or group. If they fill the house, the parties that are left out won none."""
    percent: Annotated[dict[Name, Percent], Limits(max_length=2 * MAX_PARTIES)] | None = None
    """Of valid votes, by party or group."""
    winners: Annotated[dict[Name, Name], Limits(max_length=MAX_DISTRICTS)] | None = None
    """By district: the party that won it, as for `p_win`."""
    votes: Annotated[dict[Name, dict[Name, VoteCount]], Limits(max_length=MAX_DISTRICTS)] | None = None
    """By district: votes or percent in the deciding round. They give the margins and, unless given, the `winners`."""
    areas: Annotated[tuple[AreaResult, ...], Limits(max_length=MAX_DISTRICTS)] | None = None
    """For the survey models: the result in the frame's areas."""

    def __post_init__(self) -> None:
        if not (self.seats or self.percent or self.winners or self.votes or self.areas):
            raise InvalidInput(
                "body", "There is nothing to score. Give `seats`, `percent`, `winners`, `votes` or `areas`."
            )
        if self.percent:
            # Shares of a result obey the same sums as those of a poll.
            Poll(percent=self.percent)


class Names:
    """Finds the party, group or local name that a result means."""

    def __init__(self, election: Election, local: Collection[str]) -> None:
        self._election, self._local = election, Finder((name, name) for name in local)

    def find(self, name: str, path: str) -> str:
        if found := self._election.identify(name) or (OTHERS if is_remainder(name) else self._local(name)):
            return found
        error = unknown(path, "party", name, self._election.party_ids)
        raise InvalidInput(path, f"{error.message} One that the forecast did not know goes under 'others'.")

    def rename(self, figures: Mapping[str, Any], path: str) -> dict[str, Any]:
        return by_id(figures, path, self.find)


@dataclass(frozen=True)
class DistrictMiss:
    id: str
    winner: str
    p_win: float
    """That was given to the winner."""
    favourite: str | None
    brier: float


@dataclass(frozen=True)
class Band:
    """The candidacies whose `p_win` was from `low` to `high`."""

    low: float
    high: float
    candidacies: int
    p_win: float
    won: float
    """The share of them that won."""


@dataclass(frozen=True)
class WinnerScores:
    brier: float
    log_loss: float
    right_favourites: float
    """The share of districts in which the favourite won."""
    reliability: list[Band]
    districts: list[DistrictMiss]


def score_winners(
    election: Election, districts: Sequence[Document], names: Names, winners: Mapping[str, str]
) -> WinnerScores:
    odds = {row["id"]: {party["id"]: party["p_win"] for party in row["parties"]} for row in districts}
    for row in (row for row in districts if row.get("p_unlisted")):
        odds[row["id"]][UNLISTED] = row["p_unlisted"]
    found: dict[str, str] = {}
    for label, name in winners.items():
        path = f"winners.{label}"
        district = election.districts[election.find_district(label, path)].id
        if district in found:
            raise InvalidInput(path, f"This names {district!r} a second time. Give it once.")
        found[district] = names.find(name, path)
    return score_contests(election, [(district, odds[district], name) for district, name in found.items()])


def score_contests(
    election: Election, contests: Sequence[tuple[str, Mapping[str, float], str]]
) -> WinnerScores:
    """From each one's id, odds and winner."""
    rows: list[DistrictMiss] = []
    pairs: list[tuple[float, bool]] = []
    for contest, odds, winner in contests:
        chances = dict(odds)
        if winner not in chances:
            guests = [name for name in chances if election.seated_as(name) == winner]
            chances[winner] = sum(chances.pop(name, 0) for name in election.groups.get(winner, guests))
            chances[winner] = chances[winner] or chances.pop(UNLISTED, 0)
        pairs += [(chance, party == winner) for party, chance in chances.items()]
        brier = sum((chance - (party == winner)) ** 2 for party, chance in chances.items())
        favourite = max(chances, key=chances.__getitem__) if any(chances.values()) else None
        rows.append(DistrictMiss(contest, winner, chances[winner], favourite, brier))
    return WinnerScores(
        brier=float(np.mean([row.brier for row in rows])),
        log_loss=float(-np.log([max(row.p_win, LEAST_CHANCE) for row in rows]).mean()),
        right_favourites=float(np.mean([row.favourite == row.winner for row in rows])),
        reliability=_reliability(np.array(pairs, float)),
        districts=rows,
    )


def _reliability(pairs: Float[np.ndarray, "candidacy 2"]) -> list[Band]:
    """From each candidacy's `p_win`, and whether it won."""
    band = np.minimum(pairs[:, 0] * BANDS, BANDS - 1).astype(int)
    return [
        Band(at / BANDS, (at + 1) / BANDS, int(rows.sum()), *pairs[rows].mean(axis=0).tolist())
        for at in range(BANDS)
        if (rows := band == at).any()
    ]


@dataclass(frozen=True)
class SeatMiss(Miss):
    probability: float
    """That was given to the seats really won."""
    mode: int


@dataclass(frozen=True)
class SeatScores(Accuracy):
    total_error: float
    """The absolute errors of the mean seats, added up."""
    parties: list[SeatMiss]


@dataclass(frozen=True)
class ShareScores(Accuracy):
    parties: list[Miss]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A score is null if the part of the result that it needs was not given. `others` is never scored."""

    performance_rate: float | None
    """The mean over lists of the probability that was given to the seats really won."""
    right_predictions: float | None
    """The share of lists whose most probable seat count was the real one."""
    mae: float | None
    """The mean absolute error of the parties' means, in `unit`."""
    crps: float | None
    """The mean continuous ranked probability score, in `unit`."""
    coverage: float | None
    """The share of parties whose result lay between `low` and `high`."""
    unit: Literal["percent", "seats"] | None
    """What those three are of: vote shares if they were given, or else seats."""
    brier: float | None
    """The mean over districts of the squared errors of `p_win`, added over parties: 0 to 2."""
    log_loss: float | None
    """The mean over districts of −ln of the winner's `p_win`."""
    margin_rmse: float | None
    """The root mean squared error of the leaders' margins, in points."""
    margins: MarginScores | None
    seats: SeatScores | None
    percent: ShareScores | None
    winners: WinnerScores | None
    areas: PlaceScores | None
    zones: dict[str, PlaceScores] | None
    """By grouping of the areas, such as `zone`."""


def score(election: Election, forecast: Document, draws: Callable[[], Draws], actual: Actual) -> Scores:
    """`draws` is called only where the document is not enough, as old draws may have been pruned."""
    election = election.canonical
    names = Names(election, election.voted_names | {party["id"] for party in forecast["parties"]})
    seats = percent = winners = None
    won: dict[str, int] = {}
    for name, count in names.rename(actual.seats or {}, "seats").items():
        won[election.seated_as(name)] = won.get(election.seated_as(name), 0) + count
    total = _seats_in_all(election, won)
    if won := _without_others(won, actual.seats, "seats"):
        seats = _score_seats(election, forecast, draws, won, total)
    if shares := _without_others(names.rename(actual.percent or {}, "percent"), actual.percent, "percent"):
        percent = _score_shares(election, draws(), shares)
    votes = _votes_by_district(election, names, actual.votes or {})
    if first := actual.winners or leaders(election, votes):
        winners = score_winners(election, forecast["districts"], names, first)
    margins = score_margins(election, forecast["districts"], votes)
    areas, zones = score_areas(election, forecast, actual.areas) if actual.areas else (None, None)
    headline, lists = percent or seats, seats.parties if seats else []
    return Scores(
        performance_rate=float(np.mean([row.probability for row in lists])) if lists else None,
        right_predictions=float(np.mean([row.mode == row.actual for row in lists])) if lists else None,
        mae=headline.mae if headline else None,
        crps=headline.crps if headline else None,
        coverage=headline.coverage if headline else None,
        unit="percent" if percent else "seats" if seats else None,
        brier=winners.brier if winners else None,
        log_loss=winners.log_loss if winners else None,
        margin_rmse=margins.rmse if margins else None,
        margins=margins,
        seats=seats,
        percent=percent,
        winners=winners,
        areas=areas,
        zones=zones,
    )


def _votes_by_district(
    election: Election, names: Names, votes: Mapping[str, Any]
) -> dict[str, dict[str, float]]:
    found = {}
    for label, table in votes.items():
        district = election.districts[election.find_district(label, path := f"votes.{label}")].id
        if district in found:
            raise InvalidInput(path, f"This names {district!r} a second time. Give it once.")
        if not shows_winner(election, district, table):
            raise InvalidInput(
                path, "These are not the votes of the deciding round. Give those, or `winners` alone."
            )
        found[district] = names.rename(table, path)
    return found


def _seats_in_all(election: Election, won: Mapping[str, int]) -> int:
    """A party that is named beside its group is counted once."""
    within = {member for name in won for member in election.groups.get(name, ()) if member != name}
    total = sum(seats for name, seats in won.items() if name not in within)
    most = election.seat_plan.most + sum(election.holdover_seats.values())
    if total > most:
        raise InvalidInput(
            "seats", f"They add up to {total}, and the house holds at most {most}. Correct them."
        )
    return total


def _without_others(figures: dict[str, Any], given: Mapping[str, Any] | None, path: str) -> dict[str, Any]:
    figures.pop(OTHERS, None)
    if given and not figures:
        raise InvalidInput(path, "The others are not scored. Give a figure for at least one party.")
    return figures


def _score_seats(
    election: Election, forecast: Document, draws: Callable[[], Draws], won: dict[str, int], total: int
) -> SeatScores:
    published = {party["id"]: party["seats"] for party in forecast["parties"]}
    if total >= forecast["house"]["seats"]["high"]:
        named = {member for name in won for member in (name, *election.groups.get(name, ()))}
        seated = (
            party
            for party in election.party_ids
            if election.can_win(party) and election.seated_as(party) == party
        )
        won |= {party: 0 for party in seated if party not in named}
    rows = []
    for name, seats in won.items():
        odds = published.get(name, NO_SEAT)
        if name in election.groups and name not in published:
            odds = vars(
                estimate_seats(np.bincount(_added(draws().seats, draws().parties, election.groups[name])))
            )
        chances = np.array(odds["distribution"])
        missed = miss(name, np.arange(len(chances)), chances, (odds["low"], odds["high"]), seats)
        rows.append(
            SeatMiss(**vars(missed), probability=float(chances[seats : seats + 1].sum()), mode=odds["mode"])
        )
    total_error = sum(abs(row.mean - row.actual) for row in rows)
    return SeatScores(**vars(accuracy(rows)), total_error=total_error, parties=rows)


def _score_shares(election: Election, draws: Draws, shares: dict[str, float]) -> ShareScores:
    rows = []
    for name, share in shares.items():
        members = (name,) if name in draws.parties else election.groups.get(name)
        if members is None:
            raise InvalidInput(
                f"percent.{name}", "The forecast gives this local name no share. Leave it out."
            )
        rows.append(miss_of_draws(name, _added(draws.percent, draws.parties, members), share))
    return ShareScores(**vars(accuracy(rows)), parties=rows)


def _added(values: np.ndarray, parties: Sequence[str], members: Sequence[str]) -> np.ndarray:
    return values[[parties.index(member) for member in members]].sum(0)
