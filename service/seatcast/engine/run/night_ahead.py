"""Compiling election night's kernel before the first result, which then need not wait for it."""

from dataclasses import replace

from seatcast.engine.resolved.stages import Geography, Inputs, OpinionModel
from seatcast.engine.run.forecast import fit
from seatcast.engine.run.simulate import simulate


def awaits_results(inputs: Inputs, model: OpinionModel, geography: Geography) -> bool:
    """Whether results would bring another kernel, and a fit is quick enough to be made for nothing."""
    return (
        "results" in geography.tables
        and "results" not in inputs.tables
        and not (model.slow or geography.slow)
    )


def compile_for_the_night(
    inputs: Inputs, model: OpinionModel, geography: Geography, draws: int | None
) -> None:
    """Any result gives the same kernel, so one is made up."""
    import pandas as pd

    district = inputs.election.canonical.districts[0]
    votes = district.votes or dict.fromkeys(inputs.election.party_ids, 1000)
    results = pd.DataFrame({"district": district.id, "party": list(votes), "votes": list(votes.values())})
    night = fit(replace(inputs, tables={**inputs.tables, "results": results}), model, geography, draws)
    simulate(night.pipeline, night.seed, night.draws, blocks=range(1))
