from warehouse.web.usual_periods import NamedPeriod, usual_periods

__all__ = ["NamedPeriod", "usual_periods"]
