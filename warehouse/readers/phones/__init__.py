"""Phone recordings, as Sensor Logger, phyphox and SensorLog export them, or as plain CSV."""
