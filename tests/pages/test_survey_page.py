from tests.made_up_survey import election, population, tables


def test_the_page_of_a_survey_forecast_gives_turnout_areas_and_groups(sqlite_api):
    cells = population()
    id = sqlite_api.put_election(election(cells))
    for name, table in tables(cells).items():
        sqlite_api.put(f"/v1/elections/{id}/{name}", content=table.to_csv(index=False))
    forecast = sqlite_api.forecast(id, model="multilevel", draws=4000)

    page = sqlite_api.get(f"/forecasts/{forecast['id']}?only=survey").text

    assert f"Turnout: {forecast['turnout']['mean']:.0f}%" in page
    for group in (*forecast["areas"], *forecast["breakdowns"]["zone"]):
        row = page.split(f"<bdi>{group['id']}</bdi></th>")[1].split("</tr>")[0]
        assert all(f">{party['percent']['mean']:.0f}%<" in row for party in group["parties"])
