"""Whether the tags, the anchors and the feeds are working."""
