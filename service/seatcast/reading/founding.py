"""An election that takes its districts and parties from a table of votes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.reading.tally import UNDECLARED
from seatcast.reading.vocabulary import INDEPENDENT

LEAST_SHARE = 0.01


def stand_in(rules: str, lists: Iterable[str] = ()) -> Election:
    """What the table is read against: the rule, and no party or district that a cell could name.

    `lists` are known to have votes, so that nobody is asked what they are.
    """
    district = District(id="all", seats=1, region=UNDECLARED[0], votes=dict.fromkeys(lists, 1))
    return Election(rules=rules, parties=(Party(id=UNDECLARED[0]),), districts=(district,))


def founded(election: Election, districts: tuple[District, ...]) -> Election:
    """A party stands widely and has one vote in a hundred, or leads in two districts. The rest are local."""
    votes: Counter[str] = Counter()
    for district in districts:
        for table in [district.votes] if district.votes else [seat.votes for seat in district.constituencies]:
            votes.update(table)
    stands = Counter(name for district in districts for name, count in district.votes.items() if count)
    leads = Counter(max(one.votes, key=one.votes.__getitem__) for one in districts if one.votes)
    least = votes.total() * min(LEAST_SHARE, 1 / max(*(district.seats for district in districts), 1))
    parties = {
        fold(name): Party(id=name)
        for name, count in reversed(votes.most_common())
        if election.can_win(name) and not INDEPENDENT.search(name.split(" (")[0].rstrip(" 0123456789"))
        if leads[name] > 1 or (count >= least and (stands[name] != 1 or len(districts) <= 2))
    }
    if not parties:
        raise InvalidInput(
            "body", "The table has no party's votes. Send a result, or PUT the election first."
        )
    return replace(election, parties=tuple(reversed(parties.values())), districts=districts)
