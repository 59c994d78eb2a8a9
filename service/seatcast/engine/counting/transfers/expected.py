"""What a forecast says of the transfers beyond who wins: the likely rounds, and the two-party-preferred vote."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.estimates import Estimate, estimate_rows
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.counting.transfers.counter import TransferCounter
from seatcast.engine.counting.transfers.layout import Lineup, Settled
from seatcast.engine.counting.transfers.slates import Runner
from seatcast.engine.counting.transfers.table import DIRECTIONS
from seatcast.engine.counting.transfers.trials import Trial, head_to_head, no_errors
from seatcast.engine.declared.names import OTHERS, UNLISTED

MOST_DRAWS = 1024
# Those below this share of the first preferences are shown among the others.
LEAST_SHOWN = 0.002


@dataclass(frozen=True)
class ExpectedRound:
    percent: dict[str, float]
    """Of first preferences or, in a second round, of its own votes. By candidate where they have names."""
    exhausted: float
    elected: list[str]
    """On these votes, as are those `excluded`."""
    excluded: list[str]


@dataclass(frozen=True)
class Preferred:
    id: str
    percent: Estimate
    p_ahead: float


def two_party_preferred(
    lineup: Lineup, counter: TransferCounter, votes: Float[np.ndarray, "candidacy draw"], seed: int
) -> list[Preferred] | None:
    """Every district counted down to the two largest parties or groups, whoever its real finalists are."""
    election, ballot = lineup.election, lineup.ballot
    totals = np.bincount(ballot.districts.party, ballot.districts.votes, len(ballot.names))
    grouped = {party for members in election.groups.values() for party in members}
    alone = (party for party in election.party_ids if party not in grouped and election.can_win(party))
    sides = {name: election.roster.members(name) for name in (*election.groups, *alone)}
    names = sorted(sides, key=lambda name: -sum(totals[ballot.names.index(one)] for one in sides[name]))[:2]
    finalists = head_to_head(lineup, [sides[name] for name in names])
    if len(names) < 2 or not finalists:
        return None
    settled = [
        replace(known, called=set())
        if known.finalists.keys() == {*own}
        else Settled(finalists=dict.fromkeys(own, 0))
        for at, known in enumerate(lineup.settled)
        for own in [finalists.get(at, ())]
    ]
    votes = votes[:, :MOST_DRAWS]
    errors = counter.national * np.random.default_rng(seed).standard_normal((DIRECTIONS, votes.shape[1]))
    final = Trial(lineup, counter, settled).run(votes, errors)[0]
    pair = final[np.array([lineup.slots[at][own] for at, own in finalists.items()])].sum(0)
    percent = 100 * pair / pair.sum(0)
    return [
        Preferred(name, estimate, float(np.mean(own > 50)))
        for name, estimate, own in zip(names, estimate_rows(percent), percent, strict=True)
    ]


def expected_rounds(
    lineup: Lineup, counter: TransferCounter, votes: Float[np.ndarray, "candidacy draw"]
) -> list[list[ExpectedRound]]:
    """By district: one count, of the median first preferences by the mean table."""
    median = np.sort(kept := votes[:, :MOST_DRAWS])[:, kept.shape[1] // 2]
    final, buckets = Trial(lineup, counter, lineup.settled).run(median[:, None], no_errors())
    valid, found = np.bincount(lineup.ballot.districts.contest, median), [[] for _ in lineup.runners]  # type: ignore[var-annotated]
    for (_, districts), (first, steps, finalists, elected) in zip(lineup.shapes, buckets, strict=True):
        for column, at in enumerate(districts):
            own, seats = slice(len(lineup.runners[at])), lineup.election.districts[at].seats
            counts = np.vstack([first[own, column], steps[:, own, column]]).astype(float) / (valid[at] or 1)
            last = final[lineup.slots[at], 0].astype(float)
            if counter.method.type == "two-round":
                counts = (
                    np.vstack([counts[0], last / last.sum()]) if finalists[own, column].any() else counts[:1]
                )
            elif seats == 1 and lineup.settled[at].counted:
                counts[(counts == counts[-1]).all(1) & (np.arange(len(counts)) > 0)] = last / valid[at]
            found[at] = _rounds(_labels(lineup.runners[at]), counts, elected[own, column], seats)
    return found


def _labels(runners: list[Runner]) -> list[str]:
    plain = [runner.person or runner.name for runner in runners]
    return [
        f"{label} ({plain[:at].count(label) + 1})" if plain.count(label) > 1 else label
        for at, label in enumerate(plain)
    ]


def _rounds(labels: list[str], counts: np.ndarray, elected: np.ndarray, seats: int) -> list[ExpectedRound]:
    """`counts` are shares, by step and runner."""
    shown = elected | ((counts[0] >= LEAST_SHOWN) & (np.array(labels) != UNLISTED)) | (counts[-1] > 0)
    # The others go out first, and together.
    start = max(int(np.argmin(counts[1:, ~shown].any(1))) + 1, 1) if len(counts) > 1 else 1
    counts = np.vstack([counts[:1], counts[start:]])[:, shown]
    counts = counts[np.append(True, abs(np.diff(counts, axis=0)).max(1, initial=0) > 1e-5)]
    names, elected = np.array(labels, object)[shown], elected[shown]
    reached = elected & (counts > 1 / (seats + 1)) & (seats > 1)
    reached[-1] = elected
    out = np.vstack([(counts[:-1] > 0) & (counts[1:] == 0), np.zeros_like(elected)])
    rounds = []
    for number, shares in enumerate(counts):
        percent = dict(
            zip(names[shares > 0].tolist(), (100 * shares[shares > 0]).round(2).tolist(), strict=True)
        )
        rest = max(round(float(100 - 100 * shares.sum()), 2), 0)
        others = [OTHERS] * (number == 0 and rest > 0)
        rounds.append(
            ExpectedRound(
                percent=percent | dict.fromkeys(others, rest),
                exhausted=rest if number else 0,
                elected=names[reached[number] & ~reached[:number].any(0)].tolist(),
                excluded=names[out[number]].tolist() + others * (len(counts) > 1),
            )
        )
    return rounds
