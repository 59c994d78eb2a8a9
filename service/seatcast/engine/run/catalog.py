"""The opinion models and geographies that a request can name."""

from typing import get_args

from seatcast.engine.geography.spatial.models import Community, Concentration, Polarization
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.trend.model import Trend

AnyModel = Trend | Dirichlet | Fixed | Forest | Multilevel
AnyGeography = Swing | Polarization | Community | Concentration

STAGES = {stage.type: stage for stage in get_args(AnyModel | AnyGeography)}
