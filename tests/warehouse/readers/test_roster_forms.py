"""The same hours, as time clocks and planners export them."""

import io
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile, OpenChoice
from warehouse.readers.spans import is_roster, read_assignments, read_whole_roster
from warehouse.readers.staff.people import SiteVocabulary
from warehouse.readers.workers import read_workers
from warehouse.workforce.breaks import as_text

BERLIN = ZoneInfo("Europe/Berlin")
SITE = SiteVocabulary({"Early": "06:00-14:00", "Night": "22:00-06:00"})
NIGHT = ["7 02 22:00-06:00"]


def file(text):
    return io.BytesIO(text.encode())


def read(text, **options):
    return read_whole_roster(file(text), ReadOptions(BERLIN.key, **options), SITE)


def hours(spans):
    return sorted(
        f"{span.worker} {span.period.start.astimezone(BERLIN):%d} {as_text([span.period, *span.breaks], BERLIN)}"
        for span in spans
    )


def reasons(roster):
    return {each["reason"]: each["rows"] for each in roster.table.rejections.reasons}


def punches(*rows):
    return read("\n".join(["worker,time,direction", *(f"7,2026-03-{','.join(row.rsplit('|', 1))}" for row in rows)]))


@pytest.mark.parametrize(
    "text",
    [
        "Employee ID,Check In,Check Out\n7,2026-03-02 22:00,2026-03-03 06:00",
        "Personnel No,Name,Date,Time In,Time Out\n7,Ann Lee,2026-03-02,2200,600",
        "Worker,Pers.-Nr.,Datum,Kommen,Gehen\nAnn Lee,7,02.03.2026,22.00,6.00",
        "PERNR,Date,In,Out\n7,20260302,220000,060000",
        "worker,date,start,end\n7,46083,10pm,6 a.m.",
        "worker,date,start,end\n7,2026-03-02,22,6",
        "worker,start,end\n7,2026-03-02 2200,06:00",
        "worker,Start Date,Start Time,End Date,End Time\n7,2026-03-02,2200,2026-03-03,0600",
        "worker,date,Scheduled Start,Scheduled End,Clock In,Clock Out\n7,2026-03-02,21:00,05:00,22:00,06:00",
        "worker,date,start,end,status\n7,2026-03-02,22:00,06:00,Approved\n7,2026-03-03,22:00,06:00,No show",
        "worker,date,start,end,Cancelled\n7,2026-03-02,22:00,06:00,no\n7,2026-03-03,22:00,06:00,yes",
        "worker,date,start,end\n7,2026-03-02,22:00,06:00\n7,2026-03-03,OFF,",
        "Emp No,Timestamp,In/Out\n7,2026-03-03 06:00,OUT\n7,2026-03-02 22:00,IN\n7,2026-03-02 22:01,IN",
        "ID,Name,Date,Time,Status\n7,Ann,2026-03-02,2200,C/In\n7,Ann,2026-03-03,600,C/Out",
        "Badge,Punch Time\n7,2026-03-02 22:00\n7,2026-03-03 06:00",
        "worker,2026-03-02,2026-03-03,2026-03-04\n7,22:00-06:00,OFF,",
        "March rota\n\nID;Name;Mon 02/03/2026;Tue 03/03/2026\n7;Ann Lee;22 \N{EN DASH} 6;A/L",
        "worker,03/02/2026,03/03/2026,03/04/2026\n7,2200-0600,-,Sick",
        "worker,Week starting,Sun,Mon,Tue\n7,2026-03-01,Rest day,10pm-6am,Holiday",
        "worker,46083,46084\n7.0,22-6,OFF",
        "worker,date,shift\n7,2026-03-02,Nights\n7,2026-03-03,Off",
    ],
)
def test_every_form_gives_the_same_night(text):
    roster = read(text)
    assert (hours(roster.spans), reasons(roster)) == (NIGHT, {})
    assert roster.spans[0].period.start.isoformat() == "2026-03-02T21:00:00+00:00"
    assert is_roster(file(text))


@pytest.mark.parametrize(
    "text", ["worker,time,location,type\n7,2026-03-02 06:00,A1,Pick", "worker,name,start\n7,Ann,2026-03-02", "x,y\n1,2"]
)
def test_other_kinds_of_file_are_no_roster(text):
    assert not is_roster(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "worker,date,start,end,Lunch Out,Lunch In\n7,2026-03-02,2200,600,30,100",
        "worker,date,start,end,Break start,Break (min)\n7,2026-03-02,22:00,06:00,00:30,30",
        "worker,date,start,end,Break\n7,2026-03-02,22:00,06:00,00:30-01:00",
        "worker,date,start,end,Type\n7,2026-03-02,22:00,06:00,Work\n7,2026-03-03,00:30,01:00,Break",
    ],
)
def test_every_form_gives_the_same_break(text):
    assert hours(read(text).spans) == ["7 02 22:00-06:00, 00:30-01:00"]


@pytest.mark.parametrize(
    "text",
    [
        "worker,date,In 1,Out 1,In 2,Out 2\n7,2026-03-02,22:00,00:30,01:00,06:00",
        "worker,date,In,Out,In,Out\n7,2026-03-02,22:00,00:30,01:00,06:00",
        "worker,2026-03-02\n7,22:00-00:30 / 01:00-06:00",
    ],
)
def test_later_pair_of_a_day_may_be_past_midnight(text):
    assert hours(read(text).spans) == ["7 02 22:00-00:30", "7 03 01:00-06:00"]


@pytest.mark.parametrize("end", ["2026-03-02 00:00", "2026-03-03", "2026-03-02 24:00", "1900-01-01 00:00:00"])
def test_ways_to_end_at_midnight(end):
    assert hours(read(f"worker,start,end\n7,2026-03-02 22:00,{end}").spans) == ["7 02 22:00-00:00"]


def test_end_is_judged_on_its_own_day_when_the_clocks_change():
    roster = read("worker,date,start,end\n7,2026-03-29,22:00,02:30\n8,2026-03-28,22:00,02:30")
    assert hours(roster.spans) == ["7 29 22:00-02:30"]
    assert list(reasons(roster).values()) == [[3]]


@pytest.mark.parametrize("words", [("Break Out", "Break In"), ("break_in", "break_out"), ("MealStart", "IN")])
def test_break_punches(words):
    roster = punches("02 06:00|IN", f"02 10:00|{words[0]}", f"02 10:30|{words[1]}", "02 14:00|OUT")
    assert hours(roster.spans) == ["7 02 06:00-10:00", "7 02 10:30-14:00"]


def test_missing_punches_are_listed_and_cost_no_other_shift():
    roster = punches(
        *("02 06:00|IN", "03 06:00|IN", "03 10:00|Break start", "03 14:00|OUT", "04 14:00|OUT"),
        *("05 06:00|IN", "06 14:00|OUT"),
    )
    assert hours(roster.spans) == ["7 03 06:00-14:00"]
    assert sorted(reasons(roster).values()) == [[2, 7], [4], [6, 8]]


def test_out_and_in_at_one_instant():
    roster = punches("02 22:00|IN", "03 00:00|IN", "03 00:00|OUT", "03 06:00|OUT")
    assert hours(roster.spans) == ["7 02 22:00-00:00", "7 03 00:00-06:00"]


def test_punches_without_directions_pair_only_where_that_is_clear():
    times = "02 06:00", "02 10:00", "02 10:30", "02 14:00", "03 06:00", "03 10:00", "03 14:00"
    roster = punches(*(f"{time}|" for time in times))
    assert hours(roster.spans) == ["7 02 06:00-10:00", "7 02 10:30-14:00"]
    assert list(reasons(roster).values()) == [[6, 7, 8]]
    with pytest.raises(BadFile, match="no column says IN or OUT"):
        punches("02 06:00|", "02 18:00|")


def test_rota_names_the_cells_that_it_cannot_read():
    roster = read("worker,2026-03-02,2026-03-03,2026-03-04\n7,E,Q7,9-5\n8,6-14,9-5pm,2-10")
    assert hours(roster.spans) == ["7 02 06:00-14:00", "8 02 06:00-14:00", "8 03 09:00-17:00"]
    assert sorted(reason.split()[0] for reason in reasons(roster)) == ["“2-10”", "“9-5”", "“Q7”"]
    assert "“E” was read as the shift “Early”." in roster.table.notes


def test_weekdays_tell_the_year_of_a_rota():
    days = [date(datetime.now(BERLIN).year - 1, 12, 31) + timedelta(days=later) for later in (0, 1)]
    roster = read(f"worker,{days[0]:%a %d %b},{days[1]:%a %d %b}\n7,6-14,6-14")
    assert [span.period.start.date() for span in roster.spans] == days


@pytest.mark.parametrize(
    ("text", "problem", "words"),
    [
        ("worker,Mon,Tue\n7,6-14,6-14", BadFile, "which date"),
        ("worker,1,2,3,4,5,6,7\n7,6-14,,,,,,", BadFile, "which date"),
        (",2026-03-02,2026-03-03\nAnn,6-14,OFF\nBo,OFF,6-14", BadFile, "Head it “Name”"),
        ("worker,2 Mar,3 Mar\n7,6-14,6-14", BadFile, "lacks its year"),
        ("worker,02/03/2026\n7,6-14", OpenChoice, "day first or month first"),
        ("Name,2026-03-02\nAnn,6-14\nName,2026-03-09\nAnn,14-22", BadFile, "Row 3 begins another rota"),
        ("worker,date,start,end\n7,2026-03-02,6.50,14.00", BadFile, "decimal hours"),
        ("worker,start,time\n7,2026-03-02 06:00,8", BadFile, "no column for end"),
    ],
)
def test_what_cannot_be_read_names_its_cause(text, problem, words):
    with pytest.raises(problem, match=words):
        read(text)


@pytest.mark.parametrize(
    ("header", "cell"), [("Break (min)", "30"), ("Status", "Swapped"), ("Status", "Sick"), ("Clock In", "22:05")]
)
def test_column_that_changes_the_meaning_is_named(header, cell):
    notes = read(f"worker,date,start,end,{header}\n7,2026-03-02,22:00,06:00,{cell}").table.notes
    assert any(f"“{header}”" in note for note in notes)


def test_chosen_columns_count_over_clocked_times():
    text = "worker,date,From,To,In,Out\n7,2026-03-02,22:00,06:00,21:00,05:00"
    assert hours(read(text, columns={"start": "From", "end": "To"}).spans) == NIGHT


@pytest.mark.parametrize(
    "text",
    [
        "Personnel No,Name\n007,Ann Lee",
        "Employee,Payroll Number\nAnn Lee,007",
        "Worker,Staff Nr.\nAnn Lee,007",
        "No.,Name\n007,Ann Lee",
        "Personalnummer,Name,Vorname\n007,Lee,Ann",
        "Emp ID,First Name,Last Name\n007,Ann,Lee",
    ],
)
def test_number_beside_a_name_is_the_id(text):
    (row,), _ = read_workers(file(text), ReadOptions())
    assert (row.worker, row.name) == ("007", "Ann Lee")
    header, cells = text.split("\n")
    spans, _ = read_assignments(file(f"{header},tag,start" + f"\n{cells},T1,2026-03-02" * 2), ReadOptions())
    assert spans[0].worker == "007"


def test_number_of_the_row_is_no_id():
    rows, table = read_workers(file("No,Name\n1,Ann Lee\n2,Bo Day"), ReadOptions())
    assert [row.worker for row in rows] == ["Ann Lee", "Bo Day"]
    assert any("“No”" in note for note in table.notes)


def test_columns_of_numbers_that_were_saved_as_decimals():
    roster = read("Emp #,date,start,end,tag,Dept\n7.0,2026-03-02,2200.0,600.0,17.0,Pick\n8.0,2026-03-02,600.0,1400.0,,")
    assert hours(roster.spans) == ["7 02 22:00-06:00", "8 02 06:00-14:00"]
    assert {(span.tag, span.team) for span in roster.spans} == {("17", "Pick"), ("", "")}
