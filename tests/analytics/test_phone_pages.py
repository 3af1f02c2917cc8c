import re

from django.core.files.base import ContentFile

from tests.analytics.test_phones import SHIFT, login, record, teach
from tests.depot import ignore
from tests.phones import START_S, steady
from warehouse.runs.execution import run_to_completion


def answer(page):
    return re.search(r'<div id="added".*?</div>', page.text, re.DOTALL)[0]


def test_an_upload_is_answered_at_the_top_from_its_arrival_to_its_outcome(depot):
    ann = depot.site.workers.create(code="A", name="Ann")
    client, address = login(ann), f"/sites/north/workers/{ann.pk}/phone/"
    walk = steady(15).with_speeds()
    files = [ContentFile(walk, "<good>.csv"), ContentFile(steady(15, seed=1).plain(), "unlabelled.csv")]
    answered = client.post(address, {"file": files}).url
    page = client.get(answered)
    assert answer(page).count("is being read") == 2 and 'hx-select-oob="#added"' in page.text
    for upload in ann.uploads.order_by("id"):
        run_to_completion(upload.run, ignore)
    outcome = answer(client.get(answered))
    assert "&lt;good&gt;.csv</strong> was added: 15 s" in outcome and "unlabelled.csv</strong> was not added" in outcome

    again = client.post(address, {"file": ContentFile(walk, "again.csv")}).url
    run_to_completion(ann.uploads.first().run, ignore)
    assert "was here already" in answer(client.get(again))

    bob = depot.site.workers.create(code="B")
    others = login(bob).get(answered.replace(f"/{ann.pk}/", f"/{bob.pk}/") + "&added=x")
    assert "notice" not in answer(others)


def test_shifts_from_before_a_personal_model_are_marked(depot):
    ann = depot.site.workers.create(code="A", name="Ann")
    client, address = login(ann), f"/sites/north/workers/{ann.pk}/"
    record(ann, SHIFT.plain(START_S), purpose="shift")
    depot.analyse()
    assert "Base model" not in client.get(address).text
    teach(ann)
    record(ann, steady(120, seed=5).plain(START_S + 86_400), purpose="shift")
    assert len(depot.report()) == 2
    assert client.get(address).text.count(">Base model<") == 1
    assert "1 past shift has figures from another model" in client.get(f"{address}phone/").text


def test_under_pseudonyms_the_answer_gives_an_admin_no_figure_beside_the_name(depot, admin):
    ann = depot.site.workers.create(code="A", name="Ann")
    upload = record(ann, steady(15).with_speeds())
    admin.patch("/api/v1/sites/north/", {"shows": "pseudonyms"}, "application/json")
    outcome = answer(admin.get(f"/sites/north/workers/{ann.pk}/phone/?added={upload.pk}"))
    assert "was added: 15 s." in outcome and "on foot" not in outcome and "learn from" not in outcome
