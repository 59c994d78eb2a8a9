from dataclasses import fields

from seatcast.engine.run.catalog import STAGES
from seatcast.features.forecasts.document import Forecast


def test_every_stage_explains_itself_and_has_its_reports_in_the_forecasts_schema():
    described = {field.name: field.type for field in fields(Forecast)}
    for stage in STAGES.values():
        assert stage.explanation.endswith(".")
        for name, kind in stage.reports.items():
            assert described[name] == kind | None
