"""Matching what respondents say they will vote to the election's parties and groups."""

import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, is_remainder
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.labels import MISSING, Coded, encode, quotable, with_row_counts
from seatcast.engine.opinion.survey.matching import PartyNames, label_key

MAX_CHOICES = 40
_NO_CHOICE = frozenset(
    label_key(answer)
    for answer in (
        *("undecided", "don't know", "don’t know", "dont know", "do not know", "dk", "not sure", "unsure"),
        *("refused", "no answer", "prefer not to say", "na", "n/a", "none", "blank", "spoilt", "abstain"),
        *("would not vote", "will not vote", "won't vote", "did not vote", "not voting", "stayed home"),
    )
)


def code_votes(election: Election, column: pd.Series, warnings: list[Notice]) -> Coded:
    """The votes, with the choices that anyone named as levels: in the election's order, `OTHERS` last."""
    answers, names = encode(column), PartyNames(election)
    rows = answers.rows_by_level()
    local = {label_key(name) for name in election.voted_names}
    meant = {label: names.identify(label) for label in rows}
    undeclared = [label for label, name in meant.items() if name is None]
    silent = {label: rows[label] for label in undeclared if label_key(label) in _NO_CHOICE}
    meant |= {label: OTHERS for label in undeclared if is_remainder(label) or label_key(label) in local}
    if unknown := {label: rows[label] for label in rows if meant[label] is None and label not in silent}:
        raise InvalidInput(
            "survey.vote",
            f"Unknown party: {with_row_counts(unknown)}. Use one of "
            f"{listed((*election.groups, *election.party_ids))}, add the name to a party's `aliases`, "
            "write `other`, or leave the answer blank.",
        )
    if silent:
        warnings.append(notice("votes_for_no_party", labels=quotable(silent)))

    # Once anyone names a group, its members can be measured only together.
    named = set(meant.values())
    pooled = {
        party: group for group, members in election.groups.items() if group in named for party in members
    }
    meant = {label: name and pooled.get(name, name) for label, name in meant.items()}
    order = dict.fromkeys((*election.groups, *election.party_ids))
    choices = [name for name in order if name != OTHERS and name in meant.values()]
    choices += [OTHERS] * (OTHERS in named)
    if not 2 <= len(choices) <= MAX_CHOICES:
        raise InvalidInput(
            "survey.vote",
            f"The answers name {len(choices)} of the parties. Give a survey with 2 to {MAX_CHOICES}.",
        )
    codes = [MISSING if name is None else choices.index(name) for name in meant.values()]
    return Coded(tuple(choices), answers.recode(codes))
