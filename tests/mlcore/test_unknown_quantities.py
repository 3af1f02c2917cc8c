import numpy as np
import pytest

from mlcore.routing.predicting import JobFeatures, forecast_jobs


def test_line_without_a_quantity_counts_with_the_usual_one():
    history = [JobFeatures("Pick", 1, quantity, np.nan, np.nan) for quantity in (10, 30) * 20]
    measured = np.array([(50, 3 * job.quantity) for job in history], float)
    unknown = JobFeatures("Pick", 1, 0, np.nan, np.nan, lines_without_quantity=1)
    assert forecast_jobs([unknown], history, measured).sizes[0] == pytest.approx([50, 60])
