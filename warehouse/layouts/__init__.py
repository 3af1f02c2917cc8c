"""Changing a site's zones, aisles and locations, and the pages and endpoints that show them."""
