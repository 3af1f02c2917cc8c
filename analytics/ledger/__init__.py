"""The totals of many shifts at once, as columns. Everything that adds up shifts reads them from here."""
