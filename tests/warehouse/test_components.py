import re

import pytest
from django import forms
from django.http import QueryDict
from django.template import Context, Template, TemplateSyntaxError

ROWS = [{"id": 1, "name": "<b>Ann</b>", "jobs": 1200}, {"id": 2, "name": "Bo", "jobs": 3}]


def rendered(source, **values):
    html = re.sub(r">\s+<", "><", Template(source).render(Context(values))).strip()
    return re.sub(r'<a id="order.*?>(.*?)</a>', r"\1", html)


def test_column_gives_its_heading_and_its_cells():
    html = rendered(
        """{% table row in rows key=row.id chosen=2 %}
        {% text title row.name class="muted wide" %}{% number "Jobs" row.jobs|intcomma hint="Done" %}
        {% column "" %}<a>{{ row.id }}</a>{% endcolumn %}{% endtable %}""",
        rows=ROWS,
        title="<i>",
    )
    assert '<tr><th class="wide">&lt;i&gt;</th><th class="number" title="Done">Jobs</th><td></td></tr>' in html
    assert '<tr><td class="muted wide">&lt;b&gt;Ann&lt;/b&gt;</td><td class="number">1,200</td><td><a>1</a>' in html
    assert '<tr class="chosen"><td class="muted wide">Bo</td>' in html


def test_conditions_and_loops_choose_the_columns():
    html = rendered(
        """{% table name, jobs in rows %}{% if hidden %}{% text "Name" name %}{% endif %}
        {% for extra in extras %}{% text extra jobs|add:extra %}{% endfor %}{% endtable %}""",
        rows=[("Ann", 1), ("Bo", 2)],
        extras=[10, 20],
    )
    assert re.findall(r"<t[hd]>(.*?)</", html) == ["10", "20", "11", "21", "12", "22"]


def test_table_without_titles_has_no_heading_and_leaves_the_page_its_variables():
    html = rendered('{% table row in rows %}{% text "" row.id %}{% endtable %}{{ row }}', rows=ROWS, row="mine")
    assert "<thead>" not in html and html.endswith("mine")


def test_column_with_nothing_in_it_is_left_out():
    html = rendered('{% table row in rows %}{% text "Id" row.id %}{% text "Team" row.team %}{% endtable %}', rows=ROWS)
    assert "Team" not in html and html.count("<td>") == 2


def test_misspelt_option_is_an_error():
    with pytest.raises(TemplateSyntaxError, match="class, hint"):
        rendered('{% table row in rows %}{% text "Id" row.id clas="wide" %}{% endtable %}')


def test_form_posts_with_its_token_and_escaped_attributes():
    source = '{% form "logout" data_confirm=question data_unsaved=True id="" %}<button>Go</button>{% endform %}'
    html = rendered(source, question='"Sure"?', csrf_token="secret")
    assert html.startswith('<form method="post" action="/logout/" data-confirm="&quot;Sure&quot;?" data-unsaved>')
    assert 'name="csrfmiddlewaretoken" value="secret"><button>Go</button></form>' in html


def test_filter_bar_keeps_the_values_that_it_does_not_set():
    html = rendered('{% filter_bar kept "day" %}{% endfilter_bar %}', kept=QueryDict("day=1&team=<A>"))
    assert html == '<form class="filters"><input type="hidden" name="team" value="&lt;A&gt;"></form>'


def test_fields_leave_out_one_that_the_form_lacks():
    class Form(forms.Form):
        name = forms.CharField()

    assert rendered("{% fields form.name form.age %}", form=Form()).count('class="field"') == 1
