import io
import json
from datetime import UTC, datetime

import pytest

from warehouse.readers.jobs import read_jobs
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import OpenChoice


def read(text, **options):
    text = text if isinstance(text, str) else json.dumps(text, indent=options.pop("indent", None))
    return read_jobs(io.BytesIO(text.encode()), ReadOptions("Europe/Berlin", **options))


def cells(text, *names, **options):
    return read(text, **options)[0].select(names).rows()


def utc_ms(hour, minute=0, day=2):
    return round(datetime(2026, 3, day, hour, minute, tzinfo=UTC).timestamp() * 1000)


@pytest.mark.parametrize("job", ["orderNumber", "Order", "waveNumber", "Pick list no", "Task ID"])
def test_reference_is_not_the_job_beside_a_surer_column(job):
    rows, table = read(f"{job};reference;quantityToPick (units);locations;operator\nK7;BOLT;4;R1;eve\nK7;NUT;2;R2;eve")
    assert rows.select("job", "location", "quantity", "worker").rows() == [
        ("K7", "R1", 4, "eve"),
        ("K7", "R2", 2, "eve"),
    ]
    assert table.notes == [f"The job was read from “{job}”. If “reference” holds it, choose that column."]


def test_lone_reference_is_asked_about_unless_the_file_shows_that_it_is_no_product():
    with pytest.raises(OpenChoice, match="jobs or products") as asked:
        read("Reference,bin\nK7,R1")
    assert asked.value.option == "columns.job"
    assert cells("Reference,bin\nK7,R1", "job", columns={"job": "Reference"}) == [("K7",)]
    assert (
        cells("Reference,Product,bin\nK7,BOLT,R1", "job") == cells("Reference,From,To\nK7,R1,Out", "job") == [("K7",)]
    )


@pytest.mark.parametrize("case", [str, str.upper])
def test_dynamics_work_lines_have_their_start_and_are_in_utc(case):
    header = (
        "WarehouseWorkId,WorkLineNumber,WarehouseWorkType,WarehouseWorkStatus,WarehouseLocationId,WorkQuantity,"
        "ProcessingWarehouseMobileDeviceUserId,WarehouseWorkProcessingStartDateTime,WarehouseWorkClosedDateTime,"
        "RemainingWorkQuantity,SourceOrderNumber"
    )
    rows, table = read(
        f"{case(header)}\nW9,1,Pick,Closed,R1,6,51,2026-03-02 09:00:00,2026-03-02 09:02:00,0,S1\n"
        "W9,2,Put,Open,DOOR,6,,1900-01-01 00:00:00,1900-01-01 00:00:00,6,S1"
    )
    assert rows.select("job", "line", "type", "location", "worker", "quantity", "start_ms", "ms").rows() == [
        ("W9", "1", "Pick", "R1", "51", 6, utc_ms(9), utc_ms(9, 2)),
        ("W9", "2", "Put", "DOOR", "", 6, None, None),
    ]
    assert table.notes == []


@pytest.mark.parametrize(
    ("header", "done", "unset"),
    [
        ("Confirmation Date;Confirmation Time", "13.03.2026;00:00:00", "00.00.0000;00:00:00"),
        ("Confirmed on;Confirmed at", "20260313;000000", "00000000;000000"),
        ("End date;End time", "3/13/2026 12:00:00 AM;12:00 AM", ";"),
        ("Date;Time", "2026-03-13;00:00", ";00:00"),
    ],
)
def test_date_and_time_in_two_columns_are_joined_even_at_midnight(header, done, unset):
    rows, table = read(f"job;{header}\nK7;{done}\nK8;{unset}")
    assert (rows["ms"].to_list(), table.unused_headers) == ([utc_ms(23, day=12), None], [])


def test_chosen_time_column_finds_its_dates():
    text = "job,Scan Date,Scan Time\nK7,2026-03-02,09:05"
    with pytest.raises(OpenChoice, match="“Scan Time” the time"):
        read(text)
    assert cells(text, "ms", columns={"time": "Scan Time"}) == [(utc_ms(8, 5),)]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrap", [list, lambda moves: {"id": 3, "result": moves}, lambda moves: {"result": {"records": moves}}]
)
@pytest.mark.parametrize("link", [lambda name: [17, name], lambda name: {"id": 17, "display_name": name}])
def test_odoo_api_gives_names_utc_times_and_waiting_moves(wrap, link, indent):
    move = {"reference": "OUT/7", "date": "2026-03-02 09:00:00", "location_id": link("R1"), "product_uom_qty": 5}
    moves = [
        move | {"id": 1, "state": "done", "quantity": 4, "location_dest_id": link("Dock")},
        move | {"id": 2, "state": "confirmed", "quantity": 0, "location_dest_id": False},
    ]
    assert cells(wrap(moves), "job", "location", "destination", "quantity", "ms", indent=indent) == [
        ("OUT/7", "R1", "Dock", 4, utc_ms(9)),
        ("OUT/7", "R1", "", 5, None),
    ]


def test_confirmed_means_done_outside_odoo():
    assert cells("job,status,time\nK7,confirmed,2026-03-02 09:00", "ms") == [(utc_ms(8),)]


def test_quantity_is_unknown_where_missing_or_unreadable_and_zero_stays_zero():
    assert cells("job,qty\nA,lots\nB,\nC,0\nD,3 EA", "quantity", "odd_quantity") == [
        (None, True),
        (None, False),
        (0, False),
        (3, False),
    ]


def test_assignment_or_release_is_neither_a_start_nor_offered_as_the_confirmation():
    text = (
        "job,Assigned Time,Released At,Work Start Clock Time,{}\nK7,2026-03-02 06:00,2026-03-02 05:00,,2026-03-02 09:00"
    )
    rows, table = read(text.format("time"))
    assert rows.select("start_ms", "ms").rows() == [(None, utc_ms(8))]
    assert table.notes == ["No start was read. If “Work Start Clock Time” holds it, choose that column."]
    with pytest.raises(OpenChoice, match=r"^Is “Closed On” the time"):
        read(text.format("Closed On"))


def test_date_that_stands_in_for_the_time_names_its_rival():
    _, table = read("job,date,Scan Time\nK7,2026-03-02 06:00,2026-03-02 09:00")
    assert table.notes == ["The time was read from “date”. If “Scan Time” holds it, choose that column."]


def test_row_of_units_below_the_header_is_no_job():
    assert cells("job,bin,qty\n-,-,pcs\nK7,R1,2", "job") == [("K7",)]


@pytest.mark.parametrize("others", ["Item description,Size", "Product,Delivery", "To,Shipment No"])
def test_reference_is_asked_about_beside_a_description_or_a_likelier_job(others):
    with pytest.raises(OpenChoice) as asked:
        read(f"Reference,bin,{others}\nBOLT,R1,a,b")
    assert asked.value.option == "columns.job"


def test_ids_that_a_spreadsheet_saved_as_decimals_are_whole():
    text = "job,worker,location,line\n501.0,1001.0,4.10,1.0\n502.0,,4.0,2.0"
    assert cells(text, "job", "worker", "location", "line") == [("501", "1001", "4.10", "1"), ("502", "", "4.0", "2")]


@pytest.mark.parametrize(
    ("state", "ms", "cancelled"),
    [
        *((state, None, False) for state in ("Pending", "NOT_STARTED", "Allocated", "In-Progress")),
        ("Void", None, True),
        ("Complete", utc_ms(8), False),
    ],
)
def test_state_tells_whether_a_time_is_a_confirmation(state, ms, cancelled):
    assert cells(f"job,status,timestamp\nK7,{state},2026-03-02 09:00", "ms", "cancelled") == [(ms, cancelled)]


@pytest.mark.parametrize("offset", ["", "+0000"])
def test_times_of_odata_version_2(offset):
    task = {"WarehouseOrder": "7", "WhseTaskConfUTCDateTime": f"/Date({utc_ms(8)}{offset})/"}
    tasks = [task | {"WhseTaskConfUTCDateTime": None}, task]
    assert cells({"d": {"results": tasks}}, "ms") == [(None,), (utc_ms(8),)]


def details(text):
    return read(text)[0].select("sku", "order", "client", "weight_kg").rows()


@pytest.mark.parametrize(
    "text",
    [
        "job,location,SKU,Order No,Client,Weight (kg)\nJ1,B1,007,O-1,Acme,1.5",
        "job;location;Item Number;Sales Order;Customer;Weight (g)\nJ1;B1;007;O-1;Acme;1500",
        "job;location;Product;Delivery;Owner;NetWeight;WeightUnit\nJ1;B1;007;O-1;Acme;1,5;KG",
        "job,location,sku,order,client,weight\nJ1,B1, 007 ,O-1,Acme,1500 g",
    ],
)
def test_a_line_keeps_its_sku_order_client_and_weight(text):
    assert details(text) == [("007", "O-1", "Acme", 1.5)]


def test_pounds_are_converted_and_a_job_that_is_named_by_its_order_has_that_order():
    assert details("Order No,location,Weight (lbs)\n17,B1,10") == [("", "17", "", 4.5359)]


def test_unclear_details_cost_no_row_and_ask_nothing():
    rows, table = read(f'job,location,Item,Item,client,weight,due\nJ1,B1,10,20,{"x" * 150},"1,500",soon')
    assert rows.select("sku", "client", "weight_kg", "odd_weight", "due_ms").rows() == [
        ("", "x" * 100, None, True, None)
    ]
    assert table.notes == ["No sku was read. If “Item” holds it, choose that column."]


def test_what_is_due_on_a_date_has_until_its_end():
    rows, _ = read("job,location,due\nJ1,B1,1970-01-02\nJ2,B1,2026-03-02\nJ3,B1,2026-03-02 14:00")
    assert rows["due_ms"].to_list() == [None, 1772492399000, 1772456400000]


@pytest.mark.parametrize("written", ["2026-03-13", "13.03.2026", "20260313", "2026-03-13 00:00:00", "46094"])
def test_file_of_dates_has_their_noon_and_says_so(written):
    rows, table = read("job,time\nOPEN,\n" + "".join(f"K{number},{written}\n" for number in range(5)))
    assert rows.select("ms", "date_only").rows() == [(None, False)] + [(utc_ms(11, day=13), True)] * 5
    assert "only dates" in table.notes[-1]


def test_date_among_times_is_rejected():
    rows, _ = read("job,time\nK1,2026-03-13\nK2,2026-03-13 00:00\nK3,2026-03-13 08:00")
    assert rows.select("job", "date_only").rows() == [("K2", False), ("K3", False)]
