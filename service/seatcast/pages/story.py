"""A forecast in plain words. The phrases have no verb that must agree with a party's name."""

from collections.abc import Iterator

from seatcast.pages.subject import Entry, Subject, counted, seat_range
from seatcast.wording.chances import as_percent, in_words

EVEN = (0.45, 0.55)
CONTENDER = 0.25
WORTH_SAYING = 0.05


def headline(subject: Subject) -> str:
    first, *rivals = sorted(subject.ranked, key=lambda party: -party["p_largest"])
    name, one_seat = first["name"], subject.document["house"]["seats"]["high"] == 1
    draws = subject.document["effective_draws"]
    if subject.final:
        return _result(subject, first, one_seat)
    if first["p_majority"] > EVEN[1] and not one_seat:
        return f"A majority for {name} is {in_words(first['p_majority'], draws)}"
    if first["p_largest"] > EVEN[1]:
        return f"{name} {in_words(first['p_largest'], draws)} to win" + (
            "" if one_seat else " the most seats"
        )
    if rivals and rivals[0]["p_largest"] + rivals[0]["p_joint_largest"] > CONTENDER:
        return f"A close race between {name} and {rivals[0]['name']}"
    return "No clear favourite" + ("" if one_seat else " to win the most seats")


def standfirst(subject: Subject) -> str:
    return " ".join(_sentences(subject))


def key_figures(subject: Subject) -> list[tuple[str, str, str | None]]:
    """Each figure, what it is the chance of, and the party or coalition that it belongs to."""
    house = subject.document["house"]
    if subject.final:
        return []
    if house["seats"]["high"] == 1:
        odds = [(party["p_largest"], f"Win for {party['name']}", party["id"]) for party in subject.ranked[:3]]
    else:
        odds = [
            (party["p_majority"], f"Majority for {party['name']}", party["id"])
            for party in subject.ranked[:2]
        ]
        odds = [figure for figure in odds if figure[0] >= WORTH_SAYING]
        odds += [(house["p_hung"], "No majority for any one party", None)] if odds else []
        blocs = sorted(subject.document["coalitions"], key=lambda bloc: -bloc["p_majority"])[:2]
        odds += [(bloc["p_majority"], f"Majority for {bloc['id']}", bloc["id"]) for bloc in blocs]
        odds += [
            (party["p_largest"], f"Most seats for {party['name']}", party["id"])
            for party in subject.ranked[:2]
        ]
    return [(as_percent(probability), label, id) for probability, label, id in odds if probability >= 0.01][
        :4
    ]


def _result(subject: Subject, first: Entry, one_seat: bool) -> str:
    if one_seat:
        return f"Result: a win for {first['name']}"
    if first["p_majority"]:
        return f"Result: a majority for {first['name']}"
    if first["p_largest"]:
        return f"Result: most seats for {first['name']}, but no majority"
    return "Result: a tie for first place"


def _sentences(subject: Subject) -> Iterator[str]:
    house, first = subject.document["house"], subject.ranked[0]
    source = "count" if subject.final else "forecast"
    if house["seats"]["high"] == 1:
        share = first["percent"]
        spread = (
            "" if subject.final else f", with a likely range of {share['low']:.0f} to {share['high']:.0f}%"
        )
        yield f"The {source} gives {first['name']} {share['mean']:.0f}% of the vote{spread}."
        return
    leaders = " and ".join(f"{party['name']} {_seats(party['seats'])}" for party in subject.ranked[:2])
    yield f"The {source} gives {leaders}. A majority takes {subject.majority}."
    if subject.final:
        return
    hung = as_percent(house["p_hung"]).replace("<", "under ").replace(">", "over ")
    yield f"The chance that no one party has a majority is {hung}."
    if house["p_tied"] >= WORTH_SAYING:
        yield f"The chance of a tie for first place is {as_percent(house['p_tied'])}."


def _seats(seats: Entry) -> str:
    middle = counted(seats["median"], "seat")
    return middle if seats["low"] == seats["high"] else f"{middle} (likely range {seat_range(seats)})"
