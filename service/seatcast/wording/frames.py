"""Notices about building and checking frames."""

from seatcast.wording.templates import Wording

WORDINGS = {
    "census_lacks_areas": Wording(
        "The census lacks these areas of {table}, which are left out: {labels:labels}."
    ),
    "source_area_blank": Wording("`area` is blank in {rows:rows} of {table}, which are left out."),
    "sources_withheld": Wording(
        "{sources} of the {table}'s sources are not shown apart, as they may tell of one person."
    ),
    "margin_missed": Wording(
        "Margin {margin!r} is missed by up to {points:.1f} points, at {level:pairs}. Check its labels and "
        "that the margins agree with each other, merge rare levels, or raise `cap` or `census_fraction`."
    ),
    "margin_drops_rows": Wording(
        "Margin {margin!r} has no target for {percent:.0f}% of the rows, which the frame therefore leaves "
        "out. Check that it lists every level, with the samples' labels."
    ),
}
