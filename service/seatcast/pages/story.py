"""A forecast in plain words. The sentences have no verb that must agree with a party's name."""

from collections.abc import Iterator
from dataclasses import dataclass

from seatcast.engine.declared.united_states import FULL_SIZE
from seatcast.engine.notices import N_
from seatcast.engine.outcomes.summary import PartyOdds
from seatcast.pages.figures import chance, share, span
from seatcast.pages.night import decided
from seatcast.pages.places import Place
from seatcast.pages.sides import Side
from seatcast.pages.subject import Subject
from seatcast.wording.chances import grade
from seatcast.wording.language import _, all_of, clock, digits_of, long_date, ngettext, percent, zone_name

LIKELIER, CONTENDER, WORTH_SAYING, CLEAR = 0.55, 0.25, 0.05, 0.9
# A party is on the edge of the threshold while neither outcome is less likely than this.
ON_THE_EDGE = 0.2
MOST_FIGURES = 3

# Each from the surest down, as `grade` counts.
MAJORITY = (
    N_("A majority for {name} is almost certain"),
    N_("A majority for {name} is very likely"),
    N_("A majority for {name} is likely"),
    N_("A majority for {name} is more likely than not"),
)
MOST_SEATS = (
    N_("{name} almost certain to win the most seats"),
    N_("{name} very likely to win the most seats"),
    N_("{name} likely to win the most seats"),
    N_("{name} more likely than not to win the most seats"),
)
WIN = (
    N_("{name} almost certain to win"),
    N_("{name} very likely to win"),
    N_("{name} likely to win"),
    N_("{name} more likely than not to win"),
)
COLLEGE = (
    N_("{name} almost certain to win the electoral college"),
    N_("{name} very likely to win the electoral college"),
    N_("{name} likely to win the electoral college"),
    N_("{name} more likely than not to win the electoral college"),
)
RUNOFF = (
    N_("{name} almost certain to beat {rival} in the runoff"),
    N_("{name} very likely to beat {rival} in the runoff"),
    N_("{name} likely to beat {rival} in the runoff"),
    N_("{name} more likely than not to beat {rival} in the runoff"),
)


@dataclass(frozen=True)
class Outcome:
    label: str
    probability: float
    side: str | None = None
    """Whose colour it has."""


def headline(subject: Subject) -> str:
    if subject.partial and not subject.one_seat:
        return _("Too few races to name an overall winner")
    if subject.final:
        return _result(subject)
    first, *rivals = sorted(subject.sides, key=lambda side: -side.p_largest)
    if subject.one_seat:
        return _runoff(subject) or _duel(
            subject, WIN, [(side.id, side.p_largest) for side in (first, *rivals)]
        )
    if _deadlocked(subject):
        return _("On course for a tie")
    if subject.office == "president":
        return _duel(subject, COLLEGE, [(side.id, side.p_majority) for side in (first, *rivals)])
    if first.p_majority > LIKELIER:
        return _likely(subject, MAJORITY, first.id, first.p_majority)
    if blocs := _deciding_blocs(subject):
        if blocs[0].p_majority > LIKELIER:
            return _likely(subject, MAJORITY, blocs[0].id, blocs[0].p_majority)
        if blocs[1].p_majority > CONTENDER:
            return _("A close race between {first} and {second}", first=blocs[0].id, second=blocs[1].id)
        if blocs[0].p_majority > 1 - LIKELIER:
            return _("A majority for {name} is in the balance", name=blocs[0].id)
        return _("No majority in sight for either {first} or {second}", first=blocs[0].id, second=blocs[1].id)
    if first.p_largest > CLEAR and first.p_majority > 1 - LIKELIER:
        return _("A majority for {name} is in the balance", name=subject.name(first.id))
    if first.p_largest > LIKELIER and first.p_majority < CONTENDER and (edge := on_the_edge(subject)):
        return _(
            "{name} ahead, with {party} on the edge of the threshold",
            name=subject.name(first.id),
            party=edge[0].name,
        )
    return _duel(
        subject,
        MOST_SEATS,
        [(first.id, first.p_largest), *((s.id, s.p_largest + s.p_joint_largest) for s in rivals)],
    )


def standfirst(subject: Subject) -> str:
    return " ".join(_one_seat(subject) if subject.one_seat else _sentences(subject))


def key_figures(subject: Subject) -> list[Outcome]:
    if subject.final:
        return []
    if subject.one_seat:
        found = [_first(subject, side) for side in subject.sides[: MOST_FIGURES - bool(subject.runoff)]]
        for pairing in subject.runoff.pairings[:1] if subject.runoff and not subject.between_rounds else ():
            names = subject.names(pairing.parties)
            found.append(Outcome(_("Last round: {names}", names=names), pairing.probability))
        return [outcome for outcome in found if outcome.probability >= 0.01]
    if subject.partial:
        return []
    blocs = _deciding_blocs(subject)
    majorities = [
        _majority(subject, side) for side in blocs or subject.sides[:2] if side.p_majority >= WORTH_SAYING
    ]
    hung = [_hung(subject)] * bool(majorities)
    edge = [
        Outcome(_("{name} over the threshold", name=party.name), party.p_threshold or 0, party.id)
        for party in on_the_edge(subject)[:1]
    ]
    first, *second = (_first(subject, side) for side in subject.sides[:2])
    likeliest = sorted(subject.coalitions, key=lambda side: -side.p_majority)
    others = [_majority(subject, side) for side in likeliest if side not in blocs]
    if subject.office:
        found = [*(_majority(subject, side) for side in blocs or subject.sides[:2]), _hung(subject)]
    elif blocs or subject.sides[0].p_majority > 1 - LIKELIER:
        found = [*majorities, *hung, *edge, first, *others]
    else:
        found = [first, *edge, *majorities[:1], *hung, *others, *second]
    return [outcome for outcome in found if outcome.probability >= 0.01][:MOST_FIGURES]


def question(subject: Subject) -> tuple[Outcome, Outcome]:
    """The two outcomes between which the needle swings."""
    first, second, *_rest = _deciding_blocs(subject) or subject.sides * 2
    if _deadlocked(subject):
        return _majority(subject, first), _hung(subject)
    if (
        subject.one_seat
        or subject.partial
        or (first.p_majority < WORTH_SAYING and not _deciding_blocs(subject))
    ):
        return _first(subject, first), _first(subject, second)
    hung = _hung(subject)
    against = subject.office is not None or second.p_majority >= hung.probability > 0
    return _majority(subject, first), _majority(subject, second) if against else hung


def on_the_edge(subject: Subject) -> list[PartyOdds]:
    return [
        party
        for party in subject.parties.values()
        if subject.threshold
        and party.seats.high
        and ON_THE_EDGE <= (party.p_threshold or 0) <= 1 - ON_THE_EDGE
    ]


def verdict(subject: Subject, place: Place) -> str:
    """A place's own headline."""
    name = subject.name(place.leader)
    if place.shared and place.status == "declared":
        return _("Most votes for {name}", name=name)
    if place.shared:
        return _("{name} likeliest to come first", name=subject.name(place.favourite.id))
    if not place.settled:
        return _duel(subject, WIN, [(one.id, one.p_win) for one in place.contenders])
    if place.holder is None:
        return _("Win for {name}", name=name)
    if place.is_gain:
        return _("Gain for {name} from {holder}", name=name, holder=subject.name(place.holder))
    return _("Hold for {name}", name=name)


def of_place(subject: Subject, place: Place, title: str) -> str:
    return title if len(subject.districts) == 1 else f"{title}: {place.name}"


def source(subject: Subject, publisher: str | None) -> str:
    document, day = subject.document, long_date(subject.document.as_of)
    if document.rehearsal:
        dated = _("Rehearsal as of {date}.", date=day)
    elif subject.row.what_if:
        dated = _("What-if as of {date}.", date=day)
    else:
        dated = (
            _("Result as of {date}.", date=day) if subject.final else _("Forecast as of {date}.", date=day)
        )
    if subject.counting and not subject.row.what_if:
        made, zone, places = document.created_at, subject.election.zone, len(document.districts)
        moment = {
            "date": long_date(subject.election.day(made)),
            "time": clock(made, zone),
            "zone": zone_name(made, zone),
        }
        progress = [_("{phrase}.", phrase=subject.terms.declared(decided(subject), places))] * (places > 1)
        dated = " ".join(
            [*[dated] * document.rehearsal, *progress, _("Updated {date} at {time} {zone}.", **moment)]
        )
    credit = _("Source: {publisher}.", publisher=publisher) if publisher else _("Made with Seatcast.")
    return " ".join(filter(None, (dated, document.name and _("{phrase}.", phrase=document.name), credit)))


def _deciding_blocs(subject: Subject) -> list[Side]:
    """Blocs matter unless one party is likely to need no partner."""
    return subject.blocs if subject.sides[0].p_majority <= LIKELIER else []


def _deadlocked(subject: Subject) -> bool:
    """Whether a college or chamber is likely to be tied, with no casting vote."""
    return subject.office is not None and min(_p_hung(subject), subject.document.house.p_tied) > LIKELIER


def _runoff(subject: Subject) -> str | None:
    """None where no pairing stands out, and the story is simply who wins."""
    if not (subject.two_rounds and (runoff := subject.runoff)):
        return None
    pairing, favourite = runoff.pairings[0], subject.document.districts[0].parties[0]
    if (favourite.p_outright or 0) > LIKELIER:
        return _("{name} on course to win in the first round", name=subject.name(favourite.id))
    if pairing.probability <= LIKELIER or len(pairing.parties) != 2:
        return None
    first, second = map(subject.name, pairing.parties)
    if pairing.p_win[0] <= LIKELIER:
        return _("A close runoff ahead between {first} and {second}", first=first, second=second)
    if pairing.probability > CLEAR:
        return _likely(
            subject, RUNOFF, pairing.parties[0], pairing.probability * pairing.p_win[0], rival=second
        )
    return _("{name} the favourite in a likely runoff against {rival}", name=first, rival=second)


def _likely(subject: Subject, sentences: tuple[str, ...], id: str, probability: float, **values: str) -> str:
    surest = min(grade(probability, subject.document.effective_draws), len(sentences) - 1)
    return _(sentences[surest], name=subject.name(id), **values)


def _duel(subject: Subject, sentences: tuple[str, ...], odds: list[tuple[str, float]]) -> str:
    (first, probability), *rivals = odds
    if probability > LIKELIER:
        return _likely(subject, sentences, first, probability)
    if rivals and rivals[0][1] > CONTENDER:
        return _(
            "A close race between {first} and {second}",
            first=subject.name(first),
            second=subject.name(rivals[0][0]),
        )
    return _("No clear favourite")


def _majority(subject: Subject, side: Side) -> Outcome:
    return Outcome(_(subject.terms.majority_for, name=subject.name(side.id)), side.p_majority, side.id)


def _first(subject: Subject, side: Side) -> Outcome:
    name = subject.name(side.id)
    label = _("Win for {name}", name=name) if subject.one_seat else _("Most seats for {name}", name=name)
    return Outcome(label, side.p_largest, side.id)


def _hung(subject: Subject) -> Outcome:
    if blocs := _deciding_blocs(subject):
        return Outcome(_("No majority for either side"), max(1 - sum(side.p_majority for side in blocs), 0))
    return Outcome(_(subject.terms.no_majority), _p_hung(subject))


def _p_hung(subject: Subject) -> float:
    if all(len(side.members) == 1 for side in subject.sides):
        return subject.document.house.p_hung
    return max(1 - sum(side.p_majority for side in subject.sides), 0)


def _result(subject: Subject) -> str:
    first = max(subject.sides, key=lambda side: (side.p_majority, side.p_largest))
    name = subject.name(first.id)
    if subject.one_seat or (subject.office == "president" and first.p_majority):
        return _("Result: a win for {name}", name=name)
    if winner := next((side for side in (first, *subject.blocs) if side.p_majority), None):
        return _("Result: a majority for {name}", name=subject.name(winner.id))
    if first.p_largest:
        return _("Result: most seats for {name}, but no majority", name=name)
    return _("Result: a tie for first place")


def _one_seat(subject: Subject) -> Iterator[str]:
    first = next(iter(subject.parties.values()))
    if subject.runoff and (subject.final or subject.runoff.p_held > 0.5):
        pairing = subject.runoff.pairings[0]
        figures = all_of(
            f"{subject.name(id)} {share(one.mean)}"
            for id, one in zip(pairing.parties, pairing.percent, strict=True)
        )
        leaders = sorted(subject.parties.values(), key=lambda party: -party.percent.mean)[:MOST_FIGURES]
        opening = all_of(f"{subject.name(party.id)} {share(party.percent.mean)}" for party in leaders)
        if subject.districts[0].first_round_in:
            yield _("The first round gave {figures}.", figures=opening)
        else:
            yield _("The forecast for the first round gives {figures}.", figures=opening)
        if subject.final:
            yield _("The last round gave {figures}.", figures=figures)
        elif pairing.probability == 1:
            yield _("The forecast for the last round gives {figures}.", figures=figures)
        else:
            yield _("In the likeliest last round, the forecast gives {figures}.", figures=figures)
        return
    if subject.final:
        yield _(
            "The count gives {name} {share} of the vote.", name=first.name, share=share(first.percent.mean)
        )
        return
    yield _(
        "The forecast gives {name} {share} of the vote, with a likely range of {low} to {high}.",
        name=first.name,
        share=percent(first.percent.mean),
        low=percent(first.percent.low),
        high=percent(first.percent.high),
    )


def _sentences(subject: Subject) -> Iterator[str]:
    blocs = _deciding_blocs(subject)
    first, *rivals = blocs or subject.sides
    values = {"first": subject.name(first.id), "first_seats": _seats(subject, first)}
    if rivals:
        values |= {"second": subject.name(rivals[0].id), "second_seats": _seats(subject, rivals[0])}
        if subject.final:
            yield _("The count gives {first} {first_seats} and {second} {second_seats}.", **values)
        else:
            yield _("The forecast gives {first} {first_seats} and {second} {second_seats}.", **values)
    if subject.partial:
        yield _(
            "This forecast covers {seats} of {usual} in all, and a majority is of those.",
            seats=subject.document.house.seats.high,
            usual=FULL_SIZE[subject.office or ""],
        )
    yield subject.line_sentence
    if pair := subject.document.two_party_preferred:
        figures = all_of(f"{subject.name(one.id)} {share(one.percent.mean)}" for one in pair)
        yield _("The two-party-preferred vote is {figures}.", figures=figures)
    if held := sum(subject.election.holdover_seats.values()):
        yield ngettext(
            "The figures include {count} seat that is not up for election.",
            "The figures include {count} seats that are not up for election.",
            held,
        )
    if subject.election.tie_goes_to:
        yield _("A tie goes to {name}.", name=subject.name(subject.election.tie_goes_to))
    if subject.final:
        return
    for party in on_the_edge(subject)[:2]:
        threshold = subject.threshold_of(party.id) or 0
        yield _(
            "The chance of passing the {threshold} threshold is {chance} for {name}.",
            threshold=percent(threshold, digits_of(threshold)),
            chance=chance(party.p_threshold or 0),
            name=party.name,
        )
    tied = 1 - sum(side.p_largest for side in subject.sides)
    # A tied electoral college is rare, and explains why the two chances do not add up.
    if tied >= (0.003 if subject.office == "president" else WORTH_SAYING) and not blocs:
        yield _(subject.terms.tie, chance=chance(tied))


def _seats(subject: Subject, side: Side) -> str:
    middle = subject.terms.seats(side.seats.median)
    if side.seats.low == side.seats.high:
        return middle
    return _("{seats} (likely range {range})", seats=middle, range=span(side.seats))
