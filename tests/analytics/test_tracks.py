import numpy as np
import pytest

from analytics.workload.tracks import Track
from warehouse.workforce.models import Shift


@pytest.mark.parametrize("samples", [[0], [0, 1, 2], [7, 7, 150, 299], [299]])
def test_some_samples_of_a_stored_track_are_those_of_the_whole(samples):
    random = np.random.default_rng(0)
    x_m, y_m = random.integers(-5_000_000, 5_000_000, (2, 300)) / 10
    track = Track(random.integers(0, 70_000, 300), x_m + 1j * y_m)
    data = track.stored(Shift(pk=1, site_id=1)).data
    whole, part = Track.read(data, 1200), Track.read(data, 1200, np.array(samples))
    assert (whole.floor.tolist(), whole.at_m.tolist()) == (track.floor.tolist(), track.at_m.tolist())
    assert (part.floor.tolist(), part.at_m.tolist()) == (track.floor[samples].tolist(), track.at_m[samples].tolist())
