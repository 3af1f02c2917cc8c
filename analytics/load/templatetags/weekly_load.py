from django import template
from django.template.context import Context

from analytics.load.pages import charted_load

register = template.Library()


@register.inclusion_tag("load/worker.html", takes_context=True)
def workers_load(context: Context) -> dict[str, object]:
    """The weeks of the worker whose page this is."""
    request, chosen = context["request"], context["chosen"]
    charted = charted_load(request.viewer, chosen)[1] if chosen.get("to") else {}
    return {"request": request, "site": request.viewer.site, **charted}
