import io

import pytest
from pytest import approx

from warehouse.readers.labelled_paths import read_labelled_paths
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile


def read(*lines):
    paths, table = read_labelled_paths(io.BytesIO("\n".join(lines).encode()), "aisle 4.csv", ReadOptions())
    return paths, [(each["reason"], each["count"]) for each in table.rejections.reasons]


def test_length_is_given_once_and_the_file_names_the_walk():
    (path,), rejected = read("time,x (mm),y (mm),length", "10,1000,2000,25.5", "11,2000,2000,", "12,3000,2000,")
    assert (path.name, path.length_m, path.t_s.tolist(), path.xy_m[2].tolist()) == ("aisle 4", 25.5, [0, 1, 2], [3, 2])
    assert path.status is path.true_xy_m is None and rejected == []


def test_true_positions_give_the_length_on_foot():
    statuses = ["Walking", "shelf work", "long_range", "riding", "", ""]
    rows = (f"1,B,{n / 2},{n + 5.1},3,{status},{n + 5 if n < 5 else ''},3" for n, status in enumerate(statuses))
    (path,), rejected = read("walk,path,time,x,y,status,true_x,true_y", *rows)
    assert (path.route, path.status.tolist(), path.length_m) == ("B", [4, 3, 4, 5, 0], approx(3))
    assert rejected == [("it lies before or after the walk's true positions", 1)]


def test_walks_numbered_afresh_on_each_route_stay_apart():
    paths, _ = read("path,walk,t,x,y,length", *(f"{route},1,{t},{t + 1},2,30" for route in "AB" for t in range(3)))
    assert [(path.route, len(path.t_s)) for path in paths] == [("A", 3), ("B", 3)]


def test_hole_in_the_truth_leaves_the_length_unknown():
    (path,), _ = read("t,x,y,true_x,true_y", *(f"{t},{t + 1},2,{'' if 2 < t < 8 else t},2" for t in range(11)))
    assert path.length_m is None and len(path.t_s) == 11


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["t,x,y", "0,1,1"], "Nothing is labelled"),
        (["t,x,y,true_x", "0,1,1,1"], "both, or neither"),
        (["t,x,y,status", "0,1,1,standing", "1,1,1,idle"], "In row 3, the status is not one of"),
        (["t,x,y,length", "0,1,1,far", "1,1,1,"], "In row 2, the length is not a number"),
        (["t,x,y,length", "0,1,1,0", "1,2,1,1"], "several lengths"),
        (["t,x,y,length", "0,1,1,5"], "only one fix"),
        (["t,x,y,length", "0,1,1,", "1,2,1,"], "has no label"),
    ],
)
def test_bad_labels_are_named(lines, message):
    with pytest.raises(BadFile, match=message):
        read(*lines)
