"""Refusing, before any fitting, a forest that would not fit in memory or finish within the hour."""

from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.recipe import MOST_ROWS_A_TREE, Recipe


def refuse_excess(data: SurveyData, recipe: Recipe) -> None:
    frame, survey = data.frame, data.survey
    cells, choices = len(frame.count), len(data.choices)
    occasions = len(survey.source.levels) * len(survey.periods.labels)
    studied = 0 if data.turnout_sample is None else len(data.turnout_sample.area)
    rows = max(len(survey.area), studied)
    bag = min(rows * recipe.sample_fraction, MOST_ROWS_A_TREE)
    leaves = max(bag / recipe.turnout_node_size * bool(studied), choices / recipe.vote_node_fraction)
    levels = len(frame.areas) + sum(len(trait.levels) for trait in frame.traits.values())
    fewer_cells = "Merge levels in the frame, or periods and sources in the survey."
    sizes = [
        ("frame", "Cells × choices", cells * choices, 4e7, "Merge levels or small parties."),
        ("frame", "Cells × choices × sources × periods", cells * choices * occasions, 4e9, fewer_cells),
        ("model.trees", "Trees × respondents", recipe.trees * rows, 5e8, "Ask for fewer trees."),
        (
            "model.trees",
            "Trees × cells × choices",
            recipe.trees * cells * choices,
            2e10,
            "Ask for fewer trees.",
        ),
        (
            "model.trees",
            "Trees × leaves × (areas + levels + 100)",
            recipe.trees * leaves * (levels + 100),
            5e9,
            "Ask for fewer trees or larger nodes.",
        ),
        (
            "model.cell_draws",
            "Draws × cells × choices × sources × periods",
            recipe.cell_draws * cells * choices * occasions,
            5e10,
            "Ask for fewer, or 0.",
        ),
        (
            "model.cell_draws",
            "Draws × (areas + levels) × choices",
            recipe.cell_draws * levels * choices,
            5e7,
            "Ask for fewer, or 0.",
        ),
    ]
    if test := recipe.importance_test:
        grown = test.permutations * test.trees * (choices + 1) * bag
        sizes.append(
            ("model.importance", "Permutations × trees × forests × rows a tree", grown, 5e9, "Ask for fewer.")
        )
    for field, what, size, limit, fix in sizes:
        if size > limit:
            raise InvalidInput(field, f"{what} come to {size:,.0f}. The limit is {limit:,.0f}. {fix}")
