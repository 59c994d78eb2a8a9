"""The exact count of every district, under a rule that counts in rounds."""

from collections.abc import Sequence

from seatcast.engine.counting.exact import MOST_ENTRIES
from seatcast.engine.counting.papers.contest import Contest, RoundsCount
from seatcast.engine.counting.papers.ranked import count_papers
from seatcast.engine.counting.papers.runoff import count_two_rounds
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.papers import MAX_CANDIDATES, CountedDistrict
from seatcast.engine.errors import InvalidInput

MOST_FIGURES = 300_000
"""A ranked count has up to a round for each candidate, so its answer grows with their square."""


def count_in_rounds(election: Election, districts: Sequence[CountedDistrict], seed: int) -> list[RoundsCount]:
    method = election.rule.method
    assert method is not None
    _check_size([len(district.candidates or district.votes) for district in districts], method.is_ranked)
    counts = []
    for position, district in enumerate(districts):
        try:
            if not district.seats:
                raise InvalidInput(
                    "seats", "No seat is to be filled here. Give it one, or leave the district out."
                )
            if method.is_ranked and not (district.candidates or district.votes):
                raise InvalidInput("candidates", "Give those who stand, each with an `id` and a `party`.")
            if method.is_ranked and any(district.votes.values()) and not district.ballots:
                raise InvalidInput("ballots", "Give the ranked papers: totals settle no transfer.")
            contest = Contest(election, district, seed)
            if method.is_ranked:
                counts.append(count_papers(contest, district, method))
            else:
                counts.append(count_two_rounds(election, contest, district, method.runoff))
        except InvalidInput as error:
            raise error.inside(f"districts[{position}]") from None
    return counts


def _check_size(fields: Sequence[int], ranked: bool) -> None:
    if (most := max(fields)) > MAX_CANDIDATES:
        raise InvalidInput(
            f"districts[{fields.index(most)}].candidates",
            f"There are {most:,}, and the most is {MAX_CANDIDATES}.",
        )
    if sum(fields) > MOST_ENTRIES or (ranked and sum(size**2 for size in fields) > MOST_FIGURES):
        raise InvalidInput(
            "districts", "They hold too many candidates for one answer. Send fewer districts at once."
        )
