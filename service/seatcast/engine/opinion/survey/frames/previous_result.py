"""The districts' previous result as a margin: each choice, and those who stayed home."""

import numpy as np
import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, is_remainder
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.opinion.survey.areas import place_districts
from seatcast.engine.opinion.survey.frames.options import PreviousResult
from seatcast.engine.opinion.survey.frames.sources import Layout
from seatcast.engine.opinion.survey.matching import PartyNames, label_key
from seatcast.engine.opinion.survey.previous import previous_from_districts

NAME = "previous-result"


def tabulate_previous_result(options: PreviousResult, election: Election, layout: Layout) -> pd.DataFrame:
    vote = _find("vote", "trait", options.vote, tuple(layout.traits))
    voted, stayed_home = {}, {}
    if options.turnout:
        trait = _find("turnout", "trait", options.turnout, tuple(layout.traits))
        if sorted(map(label_key, layout.traits[trait])) != ["0", "1"]:
            raise InvalidInput("previous_result.turnout", f"Give `{trait}` the levels 1 (voted) and 0.")
        voted, stayed_home = {trait: "1"}, {trait: "0"}
    elif options.stayed_home:
        stayed_home = {vote: _find("stayed_home", "level", options.stayed_home, layout.traits[vote])}

    levels = [level for level in layout.traits[vote] if level != stayed_home.get(vote)]
    choices = _identify(election, vote, levels)
    previous = previous_from_districts(election, place_districts(election, layout.areas, []), choices)
    turnout = previous.turnout if stayed_home else np.ones(len(layout.areas))
    shares = np.nan_to_num(previous.shares)
    known = np.flatnonzero(shares.any(axis=1) & ~np.isnan(turnout))
    if not len(known):
        needed = "`votes` (as ballots) and `electors`" if stayed_home else "`votes`"
        raise InvalidInput("previous_result", f"Give the districts their previous {needed}.")
    rows = [
        {"area": layout.areas[area], vote: level, **voted, "count": turnout[area] * share}
        for area in known
        for level, share in zip(levels, shares[area], strict=True)
    ]
    if stayed_home:
        rows += [{"area": layout.areas[area], **stayed_home, "count": 1 - turnout[area]} for area in known]
    return pd.DataFrame(rows)


def _find(field: str, kind: str, name: str, known: tuple[str, ...]) -> str:
    for candidate in known:
        if label_key(candidate) == label_key(name):
            return candidate
    raise unknown(f"previous_result.{field}", kind, name, known)


def _identify(election: Election, trait: str, levels: list[str]) -> tuple[str, ...]:
    names = PartyNames(election)
    meant = [names.identify(level) or (OTHERS if is_remainder(level) else "") for level in levels]
    if faulty := [
        level for level, name in zip(levels, meant, strict=True) if not name or meant.count(name) > 1
    ]:
        raise InvalidInput(
            "previous_result.vote",
            f"Each level of `{trait}` must name a party or group of its own, and these do not: {listed(faulty)}. "
            "Add `aliases`, give `stayed_home`, or upload the result as a margin.",
        )
    return tuple(meant)
