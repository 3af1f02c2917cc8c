import io

import pytest

from tests.warehouse.readers.test_forms_of_files import zipped
from warehouse.readers import fixes, job_fields
from warehouse.readers.headers import possible_headers
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import NoHeader, NotATable, OpenChoice
from warehouse.readers.table import Table

BODY = "T1,2026-03-02 08:00:00,1.5,2\nT1,2026-03-02 08:00:01,2.5,2\n"


def table(data, fields=fixes.FIELDS, **options):
    return Table(io.BytesIO(data if isinstance(data, bytes) else data.encode()), fields, ReadOptions(**options))


@pytest.mark.parametrize(
    ("above", "row"),
    [
        ("", 1),
        ("Site,North,Exported by,Ada\n", 2),
        ("Site,North,Exported by,Ada,Kind,Positions\n\n", 3),
        ("Site,Hall,Author,Rate\nNorth,Two,Ada,10\n\n", 4),
        ("Report of the day, as exported\nFrom,2026-03-02,To,2026-03-03\n", 3),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_header_with_unknown_names_is_found_below_metadata(above, row, separator):
    text = f"{above}Wer,Wann,Ost,Nord\n{BODY}".replace(",", separator)
    likeliest = possible_headers(io.BytesIO(text.encode()), "a.csv")[0]
    assert (likeliest.row, likeliest.cells) == (row, ["Wer", "Wann", "Ost", "Nord"])
    with pytest.raises(NoHeader, match=f"Row {row} reads “Wer"):
        table(text)


def test_header_above_nothing_but_words_is_the_first_row():
    text = b"Wer,Gruppe\nAda,Packen\nBob,Packen\nEve,Lager\n"
    assert possible_headers(io.BytesIO(text), "a.csv")[0].row == 1


def test_metadata_that_names_a_field_is_not_the_header_unless_chosen():
    text = "Order,all,Date,today\njob,bin,worker,note\nK7,R1,eve,\n"
    assert table(text, job_fields.FIELDS).whole(9).select("job", "location").rows() == [("K7", "R1")]
    assert table(text, job_fields.FIELDS, header_row=1).header_row == 1
    with pytest.raises(NoHeader, match="Row 9 is empty") as refused:
        table(text, header_row=9)
    assert refused.value.option == "header_row"


def test_equal_headers_are_asked_about_and_either_can_be_chosen():
    text = "time,x,y,x\n1,2,3,4"
    with pytest.raises(OpenChoice, match=r"“x” and “x \(2\)”") as asked:
        table(text)
    assert asked.value.option == "columns.x"
    assert [table(text, columns={"x": header}).whole(9)["x"][0] for header in ("x", "x (2)")] == ["2", "4"]


def test_unused_columns_that_could_be_a_field_are_named_until_the_user_has_chosen():
    text = "time,pos_x,pos_y,coord_x,Building floor,battery\n1,2,3,4,5,6"
    assert table(text).notes == [
        "The x was read from “pos_x”. If “coord_x” holds it, choose that column.",
        "No floor was read. If “Building floor” holds it, choose that column.",
    ]
    assert table(text, columns={"x": "pos_x", "floor": ""}).notes == []
    assert table("id,tag,time,x,y,battery level\n1,2,3,4,5,6").notes == []


def test_problem_in_an_archive_keeps_its_class_and_its_option():
    with pytest.raises(OpenChoice, match=r"^a\.csv: ") as asked:
        table(zipped(a_csv="time,x,X,y\n1,2,3,4", b_csv=""))
    assert asked.value.option == "columns.x"
    with pytest.raises(NoHeader, match=r"^b\.csv: "):
        table(zipped(a_csv="", b_csv="one,two\n1,2"))
    with pytest.raises(NotATable):
        table(zipped(a_csv="", b_png=b"\x89PNG"))
