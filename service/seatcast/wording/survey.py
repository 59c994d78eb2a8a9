"""Notices about surveys and their models."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "predictor_rows_unmatched": Wording(
        "The frame lacks these rows of `areas`, which are left out: {labels:labels}."
    ),
    "predictor_rows_missing": Wording("`areas` has no row for {areas}."),
    "areas_without_districts": Wording(
        "No district lies in {areas}, so the national figures leave out these areas.",
        readers=N_("The overall figures leave out {areas}, where no district lies."),
    ),
    "outside_the_frame": Wording(
        "The frame leaves out {areas}. They swing with the areas that it has, with a wider margin, and are "
        "in no `areas` or `breakdowns`.",
        readers=N_(
            "The survey does not cover {areas}. They are taken to swing as the rest does, with a wider margin."
        ),
    ),
    "level_from_polls": Wording(
        "The parties' level comes from the polls ({polls}), with the survey as one more, and their pattern from "
        "the survey. For the survey alone, set the model's `polls` to false.",
        readers=N_(
            "Polls set each party's overall level, and the survey shows how that differs from place to place."
        ),
    ),
    "polls_are_the_survey": Wording(
        "These polls are taken to be the survey itself, and are not counted again: {polls}."
    ),
    "polls_unusable_with_survey": Wording(
        "These polls have no `end_date`, ended by the previous election or have a weight of 0, and are "
        "left out: {polls}."
    ),
    "survey_columns_unused": Wording(
        "The frame lacks these columns of the survey, so they are not used: {columns}."
    ),
    "survey_small": Wording(
        "Only {answers} respondents name a party, so the estimates rest mostly on the model's assumptions.",
        readers=N_(
            "The survey is small (answers that name a party: {answers}), so the estimates rest mostly on "
            "the model's assumptions."
        ),
    ),
    "survey_area_blank": Wording(
        "The survey's `area` is blank in {rows:rows}. They inform the nation and the traits, but count "
        "among no area's `respondents`."
    ),
    "areas_unsurveyed": Wording(
        "The survey has nobody in {areas}. Estimates there rest on the population and on similar areas.",
        readers=N_(
            "The survey has nobody in {areas}. Estimates there rest on who lives there and on similar areas."
        ),
    ),
    "levels_unsurveyed": Wording(
        "No respondent has these levels of `{trait}`: {levels:of_frame}. Their vote is inferred from "
        "other people's."
    ),
    "sample_areas_unmatched": Wording(
        "The frame lacks these labels of the {table}'s `area`: {labels:labels}. Those rows are left out."
    ),
    "sample_levels_unmatched": Wording(
        "The frame lacks these labels of the {table}'s `{trait}`: {labels:labels}. They count as blank."
    ),
    "votes_for_no_party": Wording(
        "In the survey, `vote` names no party and counts as blank: {labels:labels}."
    ),
    "previous_read_from_areas": Wording(
        "The previous election is read from these columns of `areas`: {columns}. To give another, set the "
        "districts' `votes` and `electors`."
    ),
    "votes_where_not_standing": Wording(
        "In the survey, votes for a party where it does not stand count as blank: {labels:labels}."
    ),
    "parties_unnamed": Wording(
        "No respondent names {parties}. The survey is taken not to have offered them, so they keep about "
        "their previous share, with a wide margin. Remove a party that no longer stands from `parties`.",
        readers=N_(
            "The survey is taken not to have offered {parties}. They keep about their previous share, "
            "with a wide margin."
        ),
    ),
    "no_previous_result": Wording(
        "No previous result is known, so the estimates rest on the survey alone. Give the districts' "
        "`votes`.",
        readers=N_("No previous result is known, so the estimates rest on the survey alone."),
    ),
    "turnout_guessed": Wording(
        "No previous turnout is known. Surveys overstate turnout, so it was lowered by a guess. Give the "
        "districts' `votes` and `electors`.",
        readers=N_(
            "Surveys overstate turnout, and no previous turnout is known, so it was lowered by a guess."
        ),
    ),
    "sampler_unconverged": Wording(
        "NUTS may not have converged: R-hat is up to {r_hat:.2f}, with {effective_samples:.0f} effective "
        "samples and {divergences} divergences. Raise `warmup` and `samples`.",
        readers=N_("The model's fit may not have settled, so its ranges are less sure than usual."),
    ),
    "turnout_as_claimed": Wording(
        "Without `anchor`, turnout is what respondents claim: usually 10 to 40 points too high.",
        readers=N_("Turnout is what respondents claim, which is usually 10 to 40 points too high."),
    ),
    "no_shared_error": Wording(
        "Without `shared_error`, the intervals leave out the error that respondents share, and are far "
        "too narrow.",
        readers=N_("The ranges leave out the error that all respondents can share, and are far too narrow."),
    ),
}
