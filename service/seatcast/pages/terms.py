"""The sentences that differ with what is elected. Each is whole, so that it can be translated."""

from dataclasses import dataclass

from seatcast.engine.notices import N_
from seatcast.wording.language import _, ngettext, number


@dataclass(frozen=True)
class Terms:
    """For a parliament. Pass a field to `_` to have it in the reader's language."""

    seats_column: str = N_("Seats")
    place_column: str = N_("District")
    by_place: str = N_("District by district")
    find: str = N_("Find a district")
    line: str = N_("{seats} for a majority")
    line_label: str = N_("Majority: {seats}")
    line_sentence: str = N_("A majority takes {seats}.")
    majority_for: str = N_("Majority for {name}")
    no_majority: str = N_("No majority for any one party")
    distributions: str = N_("How many seats each could win")
    tally: str = N_("The seats so far")
    map_key: str = N_("The key says in how many places each is ahead.")
    table_note: str = N_(
        "Votes are averages, and seats are middle estimates that need not add up. Likely ranges are under them."
    )
    first_column: str = N_("Most seats")
    latest: str = N_("The latest declarations")
    tie: str = N_("The chance of a tie for first place is {chance}.")
    trend: str = N_("Support over time")
    change: str = N_("{name}: {change} seats on average.")

    def seats(self, count: int, shown: str = "") -> str:
        return ngettext("{count} seat", "{count} seats", count, count=shown or count)

    def about_seats(self, count: int) -> str:
        return _("about {seats}", seats=self.seats(count))

    def declared(self, count: int, places: int) -> str:
        return ngettext(
            "{declared} of {count} district declared",
            "{declared} of {count} districts declared",
            places,
            declared=number(count),
        )


@dataclass(frozen=True)
class Races(Terms):
    """For a chamber of the United States Congress."""

    place_column: str = N_("Race")
    by_place: str = N_("Race by race")
    find: str = N_("Find a race")
    first_column: str = N_("Chance of a majority")
    latest: str = N_("The latest calls")
    tie: str = N_("The chance of a tie is {chance}.")
    trend: str = N_("National support over time")

    def declared(self, count: int, places: int) -> str:
        return ngettext(
            "{declared} of {count} race decided",
            "{declared} of {count} races decided",
            places,
            declared=number(count),
        )


@dataclass(frozen=True)
class Electors(Races):
    """For an electoral college."""

    seats_column: str = N_("Electors")
    place_column: str = N_("State")
    by_place: str = N_("State by state")
    find: str = N_("Find a state")
    line: str = N_("{seats} to win")
    line_label: str = N_("{seats} to win")
    line_sentence: str = N_("It takes {seats} to win.")
    majority_for: str = N_("Win for {name}")
    no_majority: str = N_("No winner in the electoral college")
    distributions: str = N_("How many electors each could win")
    tally: str = N_("The electors so far")
    map_key: str = N_("The key adds up the electors where each is ahead.")
    table_note: str = N_(
        "Votes are averages, and electors are middle estimates. Likely ranges are under them."
    )
    first_column: str = N_("Chance of winning")
    change: str = N_("{name}: {change} electors on average.")

    def seats(self, count: int, shown: str = "") -> str:
        return ngettext("{count} elector", "{count} electors", count, count=shown or count)


BY_OFFICE = {None: Terms(), "president": Electors(), "senate": Races(), "house": Races()}
