"""What a forest may know of a row whose first column is its area and whose others are traits."""

from collections.abc import Mapping

import numpy as np

from seatcast.engine.opinion.survey.areas import Predictors
from seatcast.engine.opinion.survey.trees.features import MOST_THRESHOLDS, Feature, categorical, numeric

AREA = 0


def list_features(
    areas: int, traits: Mapping[str, int], predictors: Predictors, thresholds: int = MOST_THRESHOLDS
) -> list[Feature]:
    """`traits` gives each one's number of levels. The numeric predictors share `thresholds` among them."""
    each = max(thresholds // max(len(predictors.numbers), 1), 1)
    return [
        categorical("area", AREA, areas),
        *(categorical(name, column, levels) for column, (name, levels) in enumerate(traits.items(), 1)),
        *(
            Feature(name, AREA, np.unique(grouping.codes, return_inverse=True)[1])
            for name, grouping in predictors.groupings.items()
        ),
        *(
            numeric(name, AREA, np.where(np.isnan(values), np.nanmedian(values), values), each)
            for name, values in predictors.numbers.items()
        ),
    ]
