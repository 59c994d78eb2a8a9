"""The form of the swing and the sizes of its errors. The defaults come from a general refit."""

from dataclasses import dataclass, field
from typing import Annotated

from seatcast.engine.declared.options import Limits, Options, Proportion
from seatcast.engine.geography.constituencies.settings import ConstituencySettings
from seatcast.engine.geography.standing import USUAL_STANDING, StandingSettings

Power = Annotated[float, Limits(ge=0.05, le=1)]
Size = Annotated[float, Limits(ge=0, le=0.5)]
Weight = Annotated[float, Limits(ge=0, le=3)]


@dataclass(frozen=True, kw_only=True)
class NightSettings(Options):
    """What only a count can show."""

    national: Size = 0.01
    """What the opinion model may have missed of a party's national vote."""
    slope: Size = 0.12
    """The SD of the slope of a party's swing on a large party's previous share."""
    late: Size = 0.016
    """How the districts still to declare may differ from those that have, in ways that no result can show."""
    late_regions: Proportion = 0.35
    """Early regions may have much in common, so this part of a regional error is shared by the rest."""
    order: Size = 0.05
    """How the votes counted first differ from the rest, for a party everywhere, as postal votes do."""
    own_order: Size = 0.05
    """The same in one district."""
    entrant: Size = 0.1
    """The error of a party that is expected to stand anew in a district, as it has in others."""
    turnout: Size = 0.06
    """The SD of the log of a district's uncounted votes."""


@dataclass(frozen=True, kw_only=True)
class SwingSettings(Options):
    """Errors are SDs of the square root of a share: 0.05 is about 4.5 points for a party at 40%."""

    gain_power: Power = 0.96
    """A gain is spread evenly over this power of the share: 1 is additive, and towards 0 proportional."""
    loss_power: Power = 0.51
    """As `gain_power`, for a party that loses a few votes."""
    collapse: Weight = 0.3
    """The power of a loss shrinks by this much for each unit of the log of the party's fall."""
    fading: Proportion = 0.012
    """How much of a party's lead in a district over its region fades, where the same parties stand everywhere."""
    fluid_fading: Proportion = 0.48
    """How much more of it fades where they do not, as pacts and candidates then make much of the lead."""
    measured_fading: Weight = 1.38
    """Multiplies the fading from `earlier_votes` to `votes`, which partly replaces those two."""
    regional_fading: Proportion = 0.074
    """How much of its lead in a region over the nation fades."""
    regional_fall: Proportion = 0.16
    """How much more of it fades, for each unit of the party's relative fall."""
    holding: Size = 0.017
    """What a holder gains on its nearest rival in a seat that was close."""
    wave: Weight = 0.14
    """What a party gains on its rival in a close race, for each unit that its national root gains on it."""
    fluid_wave: Proportion = 0.24
    """The same for each unit of the log of its growth, where pacts come and go."""
    outpost: Size = 0.072
    """What a holder gains in a close race, if its party is of no account in the region."""
    reversion: Proportion = 0.059
    """How much of a district's last change, from its `earlier_votes`, is undone."""
    lean: Proportion = 0.25
    """The weight of `lean` beside the previous votes."""
    sitting: Size = 0.032
    """What a holder gains from its sitting member's standing, against an open seat."""
    ousted: Size = 0.026
    """What a party loses that had the seat until last time, and a sitting member with it."""
    defector: Proportion = 0.31
    """How much of the holder's vote follows a sitting member who stands for another party."""
    entrant: Weight = 1.31
    """A party's share where it enters, as a part of its usual one, if it contested nearly all of the region."""
    entrant_power: Proportion = 0.45
    """That part goes with this power of its coverage of the region."""
    vacated: Proportion = 0.24
    """How much of the vote of those who no longer stand goes to those who enter."""
    scattering: Proportion = 0.7
    """How much of the rest goes by the roots of the shares, and so more evenly than in proportion."""
    district: Size = 0.036
    """The error of a candidacy's own, in a district of one seat."""
    fluid_error: Weight = 1.46
    """The part by which it is larger where pacts come and go."""
    turnout: Proportion = 0.3
    """The SD of the log of a region's turnout, for each unit by which the region is unlike the nation."""
    region: Size = 0.18
    """The error that a party shares in a region, for each unit by which the region is unlike the nation."""
    tilt: Size = 0.21
    """The SD of the slope of a party's new map on its old one."""
    holder: Size = 0.029
    """The error that a party shares in the districts where it came first."""
    form: Proportion = 0.046
    """The further SD of that slope, for each unit of relative change in the root of the party's vote."""
    tactical: Weight = 0.19
    """The error that it shares where it came second, for each unit that the holder is expected to lose."""
    marginal: Size = 0.023
    """The error that it shares in the districts where it is in a close race."""
    landslide: Proportion = 0.17
    """The further such error, for each unit of the vote that changes parties."""
    alike: Size = 0.0091
    """The error that it shares in districts with like `attributes`."""
    district_change: Proportion = 0.49
    """The further error of its own, for each unit of its expected gain."""
    region_change: Proportion = 0.36
    """The same in a region."""
    vacated_error: Proportion = 0.15
    """The further error of its own, for each unit of the district's vote whose candidates have left."""
    region_loss: Proportion = 0.24
    """The further error in a region, for each unit of its expected loss."""
    unpolled: Size = 0.11
    """How far a party may have moved where no poll says. For a regional one, this replaces its region's error."""
    apart: Size = 0.06
    """The same for a regional party beyond the polled area, which has a party system of its own."""
    new_party: Weight = 1.03
    """The further error of a new party in a region, as a multiple of the country's usual one."""
    unknown_district: Size = 0.12
    """The further error in a single seat that has no previous votes."""
    unknown_region: Size = 0.06
    """The same in a region."""
    several_seats: Annotated[float, Limits(ge=0.05, le=1.5)] = 0.6
    """The errors of a district of several seats, against a single seat's, are this times a power of its seats."""
    magnitude_power: Annotated[float, Limits(ge=-1, le=0)] = -0.17
    """That power. A larger district averages over more places."""
    size_sd: Annotated[float, Limits(ge=0, le=1)] = 0.5
    """The SD of the log of the errors' true size around the one assumed, with nothing measured."""
    outsider: Proportion = 0.0015
    """The chance that someone with no following breaks through in a seat, where none did last time."""
    outsider_again: Weight = 0.27
    """The further chance, for each unit of the share of seats that local candidates won."""
    standing: StandingSettings = USUAL_STANDING
    night: NightSettings = NightSettings()
    constituencies: ConstituencySettings = field(default_factory=ConstituencySettings)


DEFAULTS = SwingSettings()

# The settings that a refit moves, each with its least and greatest value.
CENTRE = {
    "gain_power": (0.05, 1),
    "loss_power": (0.05, 1),
    # Few parties collapse, and their close races alone would make it look as if a stronghold lost no more.
    "collapse": (0.3, 3),
    "fading": (0, 1),
    "fluid_fading": (0, 1),
    "measured_fading": (0, 3),
    "regional_fading": (0, 1),
    "regional_fall": (0, 1),
    "wave": (0, 3),
    "fluid_wave": (0, 1),
    "outpost": (0, 0.5),
    "reversion": (0, 1),
    "holding": (0, 0.5),
    "sitting": (0, 0.5),
    "ousted": (0, 0.5),
    "defector": (0, 1),
    "lean": (0, 1),
    "entrant": (0.05, 3),
    "entrant_power": (0, 1),
    "vacated": (0, 1),
    "scattering": (0, 1),
}
SIZES = {
    **dict.fromkeys(("district", "region", "tilt", "holder", "marginal", "alike"), (0.002, 0.5)),
    **dict.fromkeys(
        ("form", "tactical", "landslide", "district_change", "region_change", "region_loss"), (0.002, 1)
    ),
    "fluid_error": (0.002, 3),
    "vacated_error": (0.002, 1),
    "new_party": (0.1, 3),
    "several_seats": (0.05, 1.5),
    "magnitude_power": (-1, -0.01),
}
OUTSIDERS = ("outsider", "outsider_again")
