"""Each district's odds, and the districts on which the election turns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from seatcast.engine.arrays.devices import map_in_threads
from seatcast.engine.arrays.estimates import Estimate, estimate_table
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.counting.holdovers import as_seated
from seatcast.engine.counting.transfers.expected import ExpectedRound
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.declared.united_states import usual_names
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.tally import Events
from seatcast.engine.resolved.ballot import Ballot

MOST_LISTED = 20
TIPPING_DRAWS = 2000
TILE_VALUES = 2**17
Result = TypeVar("Result")
Shares = Float[np.ndarray, "candidacy kept_draw"]


@dataclass(frozen=True)
class MeanSeats:
    mean: float


@dataclass(frozen=True)
class DistrictParty:
    id: str
    percent: Estimate
    seats: MeanSeats
    p_win: float
    """Of winning the seat or, where there are several, of coming first."""
    margin: Estimate | None = None
    """The lead over the strongest rival in the deciding round, in points. Absent from what earlier versions stored."""
    p_runoff: float | None = None
    """Where votes transfer in a single seat: of being in the second round, or among the last two."""
    p_outright: float | None = None
    """Under two rounds: of winning in the first."""


@dataclass(frozen=True)
class ConstituencyParty:
    id: str
    p_win: float


@dataclass(frozen=True)
class ConstituencyOdds:
    id: str
    parties: list[ConstituencyParty]
    """Those with any chance, the likeliest first."""


@dataclass(frozen=True)
class CandidateOdds:
    id: str
    party: str
    p_elected: float


@dataclass(frozen=True)
class Pairing:
    parties: tuple[str, ...]
    """The likeliest winner first."""
    probability: float
    p_win: tuple[float, ...]
    """Given this pairing, as is `percent`."""
    percent: tuple[Estimate, ...]


@dataclass(frozen=True)
class RunoffOdds:
    p_held: float
    """That the first round does not decide. Ranked papers are always counted down to two."""
    pairings: list[Pairing]
    """The likeliest first."""


@dataclass(frozen=True)
class DistrictOdds:
    id: str
    name: str
    region: str | None
    seats: int
    """Those filled in the district itself."""
    holder: str | None
    """Who won last time, or the party that has taken its place."""
    p_hold: float | None
    """Of the holder's winning again."""
    parties: list[DistrictParty]
    """The declared parties that stand, and every local name with any chance; the likeliest first."""
    constituencies: list[ConstituencyOdds]
    candidates: list[CandidateOdds]
    p_unlisted: float = 0
    """That someone who is not among `parties` wins."""
    runoff: RunoffOdds | None = None
    rounds: list[ExpectedRound] = field(default_factory=list)
    """Where votes transfer: one count, of the median first preferences."""


@dataclass(frozen=True)
class CloseRace:
    id: str
    parties: tuple[str, str]
    """The likeliest winner, and the next."""
    p_win: tuple[float, float]


@dataclass(frozen=True)
class TippingPoint:
    id: str
    probability: float
    """That this district brings the largest party to a majority, taking districts in order of its lead."""
    standard_error: float


def district_odds(
    election: Election,
    ballot: Ballot,
    chances: Events,
    shares: Shares,
    holders: Sequence[str | None],
    deciding: Shares,
) -> list[DistrictOdds]:
    contests = ballot.districts
    seats, won = chances.list_seats, chances.first_places
    unlisted = (np.array(ballot.names) == UNLISTED)[contests.party]
    p_unlisted = np.bincount(contests.contest, won * unlisted).tolist()
    contends = seats + won + (0 if chances.finalists is None else chances.finalists) > 0
    is_shown = contests.real & ~unlisted & ((contests.party < len(election.parties)) | contends)
    shown = np.flatnonzero(is_shown)
    parties: list[list[DistrictParty]] = [[] for _ in election.districts]
    columns = (column[shown].tolist() for column in (contests.contest, contests.party, seats, won))
    estimates = (
        starmap(Estimate, table[shown].tolist()) for table in _estimates(ballot, shares, deciding, is_shown)
    )
    for percent, margin, district, row, mean, p_win in zip(*estimates, *columns, strict=True):
        parties[district].append(DistrictParty(ballot.names[row], percent, MeanSeats(mean), p_win, margin))
    constituencies, candidates = _constituency_odds(ballot, chances), _candidate_odds(ballot, chances)
    names = usual_names(election)
    return [
        DistrictOdds(
            id=district.id,
            name=district.name or names.get(district.id, district.id),
            region=district.region,
            seats=district.seats,
            holder=holder,
            p_hold=None if holder is None else sum((one.p_win for one in standing if one.id == holder), 0.0),
            parties=sorted(standing, key=lambda party: (-party.p_win, -party.percent.mean)),
            constituencies=constituencies[position],
            candidates=candidates[position],
            p_unlisted=p_unlisted[position],
        )
        for position, (district, standing, holder) in enumerate(
            zip(election.districts, parties, holders, strict=True)
        )
    ]


def _constituency_odds(ballot: Ballot, chances: Events) -> dict[int, list[ConstituencyOdds]]:
    """By the district's position."""
    found: dict[int, list[ConstituencyOdds]] = defaultdict(list)
    if (table := ballot.constituencies) is None or chances.constituencies is None:
        return found
    odds = [ConstituencyOdds(constituency.id, []) for _, constituency in ballot.constituency_labels]
    wins = chances.constituencies * table.real
    for slot in np.argsort(-wins, kind="stable")[: np.count_nonzero(wins)]:
        odds[table.contest[slot]].parties.append(
            ConstituencyParty(ballot.names[table.party[slot]], float(wins[slot]))
        )
    for (position, _), constituency in zip(ballot.constituency_labels, odds, strict=True):
        found[position].append(constituency)
    return found


def _candidate_odds(ballot: Ballot, chances: Events) -> dict[int, list[CandidateOdds]]:
    """By the district's position, the likeliest first."""
    found: dict[int, list[CandidateOdds]] = defaultdict(list)
    if chances.candidates is not None:
        for row in np.argsort(-chances.candidates[: len(ballot.candidates)], kind="stable").tolist():
            position, person = ballot.candidates[row]
            found[position].append(CandidateOdds(person.id, person.party, float(chances.candidates[row])))
    return found


def to_district_shares(ballot: Ballot, votes: Shares) -> Shares:
    """In place."""

    def divide(slab: np.ndarray) -> None:
        slab /= np.maximum(slab.sum(axis=0), 1e-30)

    _in_tiles(ballot, divide, votes)
    return votes


def _in_tiles(ballot: Ballot, work: Callable[..., Result], *tables: np.ndarray) -> list[Result]:
    """`work` gets a `[width, contest]` view of each table by candidacy, for as many contests as stay in the cache."""
    contests: Any = ballot.districts
    tiles = []
    for slabs in zip(*map(contests.split, tables), strict=True):
        step = max(TILE_VALUES // slabs[0][:, 0].size, 1)
        tiles += [[slab[:, at : at + step] for slab in slabs] for at in range(0, slabs[0].shape[1], step)]
    return map_in_threads(lambda tile: work(*tile), tiles)


def _estimates(
    ballot: Ballot, shares: Shares, deciding: Shares, shown: Bool[np.ndarray, "candidacy"]
) -> Float[np.ndarray, "2 candidacy 4"]:
    """In points: of each one's share, and of its lead over the strongest rival who can win."""

    def estimate(shares: Any, deciding: Any, can_win: Any, shown: Any, percent: Any, margin: Any) -> None:
        first, second = np.zeros((2, *deciding.shape[1:]), deciding.dtype)
        rivals = deciding * can_win[..., None]
        for rival in rivals:
            np.maximum(second, np.minimum(first, rival), out=second)
            np.maximum(first, rival, out=first)
        # The strongest rival of the leader is the second.
        leads = deciding - first + (rivals == first) * (first - second)
        percent[shown], margin[shown] = (estimate_table(100 * each[shown]) for each in (shares, leads))

    tables = np.zeros((2, len(shown), 4))
    _in_tiles(ballot, estimate, shares, deciding, ballot.can_win[ballot.districts.party], shown, *tables)
    return tables


def closest_races(districts: Sequence[DistrictOdds]) -> list[CloseRace]:
    races = [
        CloseRace(district.id, (first.id, second.id), (first.p_win, second.p_win))
        for district in districts
        for first, second in zip(district.parties[:1], district.parties[1:], strict=False)
        if second.p_win > 0
    ]
    return sorted(races, key=lambda race: race.p_win[0] - race.p_win[1])[:MOST_LISTED]


def tipping_points(
    election: Election, ballot: Ballot, shares: Shares, draws: Draws, rows: Int[np.ndarray, "party"]
) -> list[TippingPoint]:
    """`rows` are those of the draws' parties on the ballot."""
    count, positions = min(shares.shape[1], TIPPING_DRAWS), ballot.districts.order
    largest = draws.seats[:, :count].argmax(axis=0)
    # The rule says who won, and the votes only by how much.
    row_of = {name: row for row, name in enumerate(ballot.names)}
    host = np.array([row_of[election.seated_as(name)] for name in ballot.names], np.int32)
    margin = np.abs(_leads(ballot, shares[:, :count], rows[largest].astype(np.int32), host)) + np.float32(
        1e-9
    )
    won = np.append(host[rows], -1)[draws.winners[positions, :count]] == rows[largest]
    deficit = np.where(won, -margin, margin).T.copy()
    seats = np.array([district.seats for district in election.districts], np.int16)[positions]
    order = deficit.argsort(axis=1)
    needed = _seats_to_win(election, draws.first(count), largest)
    reached = seats[order].cumsum(axis=1, dtype=np.int16) >= needed[:, None]
    tipping = order[np.arange(count), reached.argmax(axis=1)]
    # A party cannot reach the line through districts that it does not contest.
    tipping = tipping[reached[:, -1] & (needed > 0) & np.isfinite(deficit[np.arange(count), tipping])]
    chances = np.bincount(positions[tipping], minlength=len(positions)) / count
    return [
        TippingPoint(election.districts[position].id, chance, (chance * (1 - chance) / count) ** 0.5)
        for position in np.argsort(-chances, kind="stable")[:MOST_LISTED]
        if (chance := float(chances[position]))
    ]


def _seats_to_win(election: Election, draws: Draws, party: np.ndarray) -> np.ndarray:
    """By draw: those that the party needs for a majority, beyond its holdovers."""
    held = as_seated(election, {})
    casting = 0 if draws.tie_goes_to is None else party == draws.tie_goes_to
    line = (draws.taken_by(range(len(draws.parties))) - casting) // 2 + 1
    return line - np.array([held.get(name, 0) for name in draws.parties])[party]


def _leads(ballot: Ballot, shares: np.ndarray, party: np.ndarray, host: np.ndarray) -> np.ndarray:
    """By district, in the ballot's order, and draw: the party's lead over its best rival."""

    def lead(shares: np.ndarray, standing: np.ndarray) -> np.ndarray:
        own = host[standing, None] == party
        rival = (shares * (~own & ballot.can_win[standing, None])).max(axis=0)
        return np.where(own.any(axis=0), (shares * own).max(axis=0) - rival, -np.inf)

    return np.concatenate(_in_tiles(ballot, lead, shares, ballot.districts.party))
