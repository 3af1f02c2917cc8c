"""Someone who uses a running server's pages, without a browser's scripts."""

import requests


class Visitor(requests.Session):
    def __init__(self, server):
        super().__init__()
        self.server, self.trust_env = server, False

    def open(self, address):
        return self.get(self.server + address)

    def submit(self, address, /, **fields):
        """Opens the page, and sends its form with these fields."""
        url = self.open(address).url
        return self.post(url, fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})

    def log_in(self, username, password):
        page = self.submit("/login/", username=username, password=password)
        assert "Log out" in page.text
        return page
