"""The opinion models and geographies that a request can name."""

from typing import get_args

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.margins.model import Margins
from seatcast.engine.geography.spatial.models import Community, Concentration, Polarization
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.races.model import Races
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.trend.model import Trend

AnyModel = Trend | Races | Dirichlet | Fixed | Forest | Multilevel
AnyGeography = Swing | Margins | Polarization | Community | Concentration

STAGES = {stage.type: stage for stage in get_args(AnyModel | AnyGeography)}


def usual_stages(
    election: Election, model: AnyModel | None, geography: AnyGeography | None
) -> tuple[AnyModel, AnyGeography]:
    """Those that are not given are the ones that suit the election, and the other stage."""
    two_sided = election.rule.office is not None
    if model is None:
        model = Races() if (isinstance(geography, Margins) if geography else two_sided) else Trend()
    if geography is None:
        geography = Margins() if isinstance(model, Races) or (two_sided and model.is_what_if) else Swing()
    return model, geography
