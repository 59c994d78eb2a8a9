"""Notices about the rule and the count."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "candidate_floors_ignored": Wording(
        "The floors on candidates' personal votes are ignored for lists without `candidates`, in: "
        "{districts}."
    ),
    "no_constituencies": Wording(
        "No `constituencies` or `constituency_seats` are given, so the list vote alone decides the seats.",
        readers=N_("Constituency seats are not simulated: the list vote alone decides the seats."),
    ),
    "constituency_seats_unused": Wording(
        "The rule has no constituencies, so `constituency_seats` are not used."
    ),
    "counted_as_independents": Wording(
        "Counted as independents, as they hold constituencies and have no list: {names}."
    ),
    "taken_for_a_party": Wording(
        "Taken to be a party or a person who can win: {names}. If it means all the others, set `can_win` to false."
    ),
    "taken_for_a_sum": Wording(
        "Taken to mean all the others, who cannot win: {names}. Set `can_win` to say whether that is so."
    ),
    "region_seats_assumed": Wording(
        "The regions' levelling seats are taken to follow their fixed seats, which sways no party's "
        "total. Give the official ones as `rules.compensation.region_seats`."
    ),
    "house_size_unusual": Wording(
        "The house has {seats} seats here, and {usual} in law.",
        readers=N_("The size of the house is {seats} here, and {usual} in law."),
    ),
    "districts_without_region": Wording(
        "The rule's threshold looks at regions. Districts without a `region` count as one."
    ),
    "alliance_split_by_votes": Wording(
        "Without `candidates`, an alliance's seats are shared by its members' votes and not by personal "
        "ones.",
        readers=N_(
            "An alliance's seats are shared by its members' votes, though the law goes by candidates' "
            "personal votes."
        ),
    ),
    "not_standing_everywhere": Wording(
        "Without votes in every district, these fail the threshold: {parties}. In a forecast, `stands_in` "
        "says that a party now stands everywhere.",
        readers=N_(
            "Parties must stand in every district to pass the threshold. These are taken not to: {parties}."
        ),
    ),
    "counted_as_lists": Wording("Counted as lists: {names}. Declare one that is a person as `individual`."),
    "party_perhaps_misspelt": Wording(
        "{party!r} has no votes, and {name!r} is not declared. If they are one, spell them alike."
    ),
    "quota_unrounded": Wording(
        "The votes are too few for the seats to round the quota, so they are counted as shares."
    ),
    "second_votes_not_set_aside": Wording(
        "The second votes of those who elected {names} count. Give them as `second_votes_of`."
    ),
    "no_votes_to_carry": Wording(
        "`constituency_seats` have no votes to carry to the lists, so the list seats may be wrong. Give the "
        "`constituencies` with their votes.",
        readers=N_("Votes that the law carries from constituencies to the lists are left out."),
    ),
    "joint_seats_to_largest_ally": Wording(
        "A constituency that an alliance wins goes to its strongest member there. Where the nominee's party is "
        "known, give the alliance's first votes under that party alone.",
        readers=N_(
            "A constituency that an alliance wins is counted for its strongest party there, though allies share "
            "out their candidates. An alliance's total is surer than its parties' seats."
        ),
    ),
    "papers_not_fully_ranked": Wording(
        "Papers left out as informal, since they do not rank every candidate once: {papers}. To count them, set "
        "`rules.method.ranking.full` to false."
    ),
    "papers_without_first_preference": Wording(
        "Papers left out, since they show no single first preference for anyone who stands: {papers}."
    ),
    "parties_without_votes": Wording("Declared, but in no district's votes: {parties}."),
    "spellings_counted_apart": Wording(
        "{names:quoted} are counted apart. If they are one party, declare it in `parties`."
    ),
}
