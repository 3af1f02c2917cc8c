import re
from datetime import date
from types import SimpleNamespace

import pytest
from django.template import Context, Template

from warehouse.web.paging import page_of
from warehouse.web.searching import found_by

ROWS = [
    {"name": "Aisle 10", "metres": 900, "day": date(2026, 4, 1)},
    {"name": "aisle 2", "metres": None, "day": date(2026, 3, 2)},
    {"name": "Émile", "metres": 12_000, "day": None},
    {"name": "Zoe", "metres": 1500, "day": date(2025, 12, 31)},
]
COLUMNS = """{% column "Name" %}<a href="?{{ row.metres }}">{{ row.name }}</a>{% endcolumn %}
{% column "Walked" class="number" %}{% if row.metres %}<small>at least</small> {{ row.metres|distance:"metric" }}
{% else %}No data{% endif %}{% endcolumn %}{% text "Day" row.day|date:"D j M"|default:"Never" %}"""


@pytest.fixture
def table(rf):
    def rendered(query, columns=COLUMNS, per_page=10, **headers):
        request = rf.get(f"/?{query}", headers=headers)
        source = Template(f"{{% table row in page %}}{columns}{{% endtable %}}")
        return source.render(Context({"request": request, "page": page_of(request, ROWS, per_page)}))

    return rendered


def names(html):
    return re.findall(r"<td>(?:<a.*?>)?(Aisle 10|aisle 2|Émile|Zoe)", html)


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("walked", ["Aisle 10", "Zoe", "Émile", "aisle 2"]),
        ("-walked", ["Émile", "Zoe", "Aisle 10", "aisle 2"]),
        ("name", ["aisle 2", "Aisle 10", "Émile", "Zoe"]),
        ("-day", ["Aisle 10", "aisle 2", "Zoe", "Émile"]),
        ("nonsense%00", ["Aisle 10", "aisle 2", "Émile", "Zoe"]),
    ],
)
def test_rows_sort_by_value_with_blanks_last(table, order, expected):
    assert names(table(f"order={order}")) == expected


def test_order_spans_all_pages(table):
    assert [names(table(f"order=-walked&page={page}", per_page=3)) for page in (1, 2)] == [
        ["Émile", "Zoe", "Aisle 10"],
        ["aisle 2"],
    ]


def test_heading_turns_the_order_round_and_keeps_the_filters_but_not_the_page(table):
    html = table("team=A&page=2&order=-walked", per_page=3)
    assert 'aria-sort="descending"><a id="order-walked" href="?team=A&amp;order=walked#order-walked">' in html
    assert 'href="?team=A&amp;order=name#order-name"' in html


def test_fetched_part_follows_the_address_of_its_page(table):
    html = table("", HX_Current_URL="http://testserver/?team=A&order=-name")
    assert names(html)[0] == "Zoe" and 'href="?team=A&amp;order=name#' in html


def test_value_that_a_cell_withholds_does_not_sort_it(table):
    columns = """{% text "Name" row.name %}
    {% column "Who" %}{% if sees_all %}{{ row.metres }}{% else %}Someone{% endif %}{% endcolumn %}"""
    assert names(table("order=who", columns)) == names(table("order=-who", columns)) == names(table("", columns))


def test_column_may_name_its_value_or_not_sort(table):
    columns = '{% text "Name" row.name sort=row.metres %}{% text "Day" row.day sort=None %}'
    html = table("order=-name", columns)
    assert names(html)[0] == "Émile" and "order=day" not in html


def test_two_tables_of_a_page_sort_apart(rf):
    source = "".join(f"{{% table row in {name} %}}{COLUMNS}{{% endtable %}}" for name in ("first", "second"))
    html = Template(source).render(Context({"request": rf.get("/?order_second=-name"), "first": ROWS, "second": ROWS}))
    assert names(html)[::4] == ["Aisle 10", "Zoe"]


@pytest.mark.parametrize(("search", "found"), [("emile", 1), ("ROUX  ém", 1), ("", 2), ("secret", 0)])
def test_search_ignores_case_and_accents_and_reads_only_the_named_attributes(rf, search, found):
    rows = [SimpleNamespace(shown=name, real="secret") for name in ("Émile Roux", "Zoe")]
    assert len(found_by(rf.get("/", {"q": search}), rows, "shown")) == found
