"""The form of the first votes and the sizes of their errors. The defaults come from a general refit.

That is of Germany and New Zealand. `change`, `size_sd` and the treatment of who stands are set by judgement.
"""

from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.declared.options import Limits, Options, Proportion

Size = Annotated[float, Limits(ge=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class ConstituencySettings(Options):
    """Sizes are in the roots of the shares, for each unit by which first votes were unlike the list votes."""

    persistence: Proportion = 0.859
    """The part of a candidacy's lead over its list that remains."""
    split_persistence: Proportion = 0.751
    """The same for the part of that lead which its party has throughout the district."""
    transfer: Proportion = 0.828
    """The part of its list's expected change that a candidacy follows."""
    incumbent: Size = 0.127
    """What a sitting member adds."""
    own: Size = 0.214
    """The error of a candidacy's own."""
    change: Size = 0.33
    """The further error of its own, for each unit of its list's expected change, as in single seats. Not fitted."""
    split: Size = 0.113
    """The error that a party shares everywhere, as more or fewer of its voters split their tickets."""
    form: Size = 0.162
    """The SD of a party's own `transfer`."""
    region: Size = 0.134
    """The error that a party shares in a district, or in a region of its constituencies."""
    holder: Size = 0.132
    """The error that a party shares where it came first."""
    tilt: Size = 0.316
    """The SD of a party's own `persistence`."""
    size_sd: Size = 0.3
    """The SD of the log of the errors' true size."""
