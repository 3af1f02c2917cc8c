"""From statuses and step lengths to distances, timelines and error ranges."""
