from datetime import date

from warehouse.web.usual_periods import usual_periods


def offered(today, latest):
    periods = usual_periods(date.fromisoformat(today), date.fromisoformat(latest))
    return {each.name: f"{each.first:%d.%m.%y} {each.last:%d.%m.%y}" for each in periods}


def test_weeks_and_months_are_those_of_the_calendar():
    assert offered("2026-01-07", "2026-01-06") == {
        "Yesterday": "06.01.26 06.01.26",
        "This week": "05.01.26 07.01.26",
        "Last week": "29.12.25 04.01.26",
        "Last month": "01.12.25 31.12.25",
        "4 weeks": "10.12.25 06.01.26",
        "13 weeks": "08.10.25 06.01.26",
    }


def test_old_data_has_its_last_whole_week_and_month_under_their_own_names():
    periods = offered("2027-01-04", "2026-06-30")
    assert (periods["Week of 22 Jun"], periods["June"]) == ("22.06.26 28.06.26", "01.06.26 30.06.26")
    assert not {"Last week", "This week", "Last month"} & periods.keys()
