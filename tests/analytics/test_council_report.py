"""The works council's PDF, as it reads."""

import io

from pypdf import PdfReader

from tests.months import crew, work
from warehouse.sites.models import Site
from warehouse.workforce.changes import save_site

API = "/api/v1/sites/north/council-report/"


def read(client, **filters):
    pages = PdfReader(io.BytesIO(client.get(API, filters).content)).pages
    assert len(pages) == 2
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_it_names_nobody_unless_asked_and_is_logged(depot, admin):
    crew(depot.site, "Red", 6, [16] * 5, kg=200)
    crew(depot.site, "Blue", 6, kg=100)
    text = read(admin)
    assert "6 of 12 people walked more than the limit" in text and "Name" not in text
    assert "Blue 6 50 km 10 km 100 kg Red 6 80 km 16 km 200 kg" in text and "How this was measured" in text
    assert "Name Red0" in read(admin, names="true")
    assert depot.site.log.filter(act="exported").exists()
    depot.site.shows = "pseudonyms"
    save_site(depot.site)
    assert "Name" not in read(admin, names="true")


def test_small_team_is_joined_with_the_next_and_few_people_are_not_counted(depot, admin):
    crew(depot.site, "Red", 7)
    crew(depot.site, "Blue", 5)
    crew(depot.site, "Solo", 1, [16] * 5)
    text = read(admin)
    assert "Red 7" in text and "All others together 6" in text and "Solo" not in text and "Blue" not in text
    assert "Fewer than 5 people walked more" in text
    assert admin.get(API, {"team": "Solo"}).status_code == 400


def test_small_site_gets_no_figure(depot, admin):
    crew(depot.site, "Red", 4, [17] * 5, kg=321)
    text = read(admin)
    assert "none is shown" in text and not any(figure in text for figure in ("17", "85", "321"))


def test_team_totals_count_nobody_and_refuse_names(depot, admin):
    crew(depot.site, "Red", 6, [16] * 5, kg=321)
    Site.objects.update(shows="teams")
    text = read(admin)
    assert "80 km" in text and "321" not in text and "more than the limit in" not in text
    assert admin.get(API, {"names": "true"}).status_code == 403


def test_names_stay_text_and_never_make_a_third_page(depot, admin):
    for number in range(12):
        crew(depot.site, f"{number:02} #pagebreak() *Łódź* 倉庫 {'long ' * 12}", 5, [16], kg=100)
    work(depot.site, "x", [30])
    depot.site.workers.filter(code="x").update(name='#panic("x") $ \\ <b>')
    text = read(admin, names="true")
    assert "00 #pagebreak() *Łódź* 倉庫" in text and '#panic("x") $ \\ <b>' in text
