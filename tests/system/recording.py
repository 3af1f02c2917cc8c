"""Replays a phone's log in a page, as the sensor events that a phone's browser would send."""

# Playwright can set a place, but not a speed, nor send one at a sample's time.
FAKE_LOCATION = """
navigator.geolocation.watchPosition = (found) => void (window.sendPosition = found);
navigator.geolocation.clearWatch = () => {};
"""
REPLAY = """([samples, fixes]) => {
  const startMs = performance.now();
  for (const [seconds, x, y, z] of samples) {
    while (fixes.length && fixes[0].seconds <= seconds) sendPosition({ coords: fixes.shift() });
    const event = new DeviceMotionEvent("devicemotion", { accelerationIncludingGravity: { x, y, z } });
    dispatchEvent(Object.defineProperty(event, "timeStamp", { value: startMs + seconds * 1000 }));
  }
}"""


def record(page, samples, fixes=()):
    """`samples` are rows of seconds, x, y and z. A fix has `seconds`, and the fields of a browser's coordinates."""
    page.evaluate(FAKE_LOCATION)
    page.get_by_role("button", name="Record a walk").click()
    page.get_by_role("dialog").wait_for()
    page.evaluate(REPLAY, [samples, list(fixes)])


def slide_to_stop(page):
    for key in "ArrowRight", "End":
        page.get_by_label("Slide to the end to stop").press(key)
