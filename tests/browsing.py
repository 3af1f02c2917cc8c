"""Fills in a page's form and sends it, as a browser would."""

import re
from html import unescape
from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._fields, self._menu, self._text = [], {}, None, None
        self.posting = []

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = None if "disabled" in attrs else attrs.get("name")
        if tag == "form":
            self._fields = {}
            self.forms.append(self._fields)
            if attrs.get("method") == "post":
                self.posting.append((attrs.get("action", ""), self._fields))
        elif tag == "input" and name and attrs.get("type") != "file":
            values = self._fields.setdefault(name, [])
            if attrs.get("type") not in ("checkbox", "radio"):
                values.append(attrs.get("value", ""))
            elif "checked" in attrs:
                values.append(attrs.get("value", "on"))
        elif tag == "select" and name:
            self._menu = self._fields.setdefault(name, [])
            self._chosen = len(self._menu)
        elif tag == "option" and self._menu is not None and ("selected" in attrs or len(self._menu) == self._chosen):
            self._menu[self._chosen :] = [attrs.get("value", "")]
        elif tag == "textarea" and name:
            self._text = self._fields[name] = [""]

    def handle_data(self, data):
        if self._text is not None:
            self._text[0] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._menu = self._text = None
        elif tag == "form":
            self._fields = {}


def fields_of(response, having):
    """What the page's first form with a field of that name would send, if nobody touched it."""
    parser = _Forms()
    parser.feed(response.content.decode())
    return next(form for form in parser.forms if having in form)


def asked(response):
    """The sentences of the question that a page asks before it acts, or none."""
    if b'name="agreed_to"' not in response.content:
        return []
    return [unescape(each) for each in re.findall(r'<p class="notice warn"[^>]*>(.*?)</p>', response.text)]


def agreeing(client, address, data=None, **options):
    """Posts, and says yes if the page asks first."""
    response = client.post(address, data, **options)
    return client.post(address, fields_of(response, "agreed_to"), **options) if asked(response) else response


def posting_forms(response):
    """The action and the untouched fields of each of the page's forms that posts."""
    parser = _Forms()
    parser.feed(response.content.decode())
    return parser.posting
