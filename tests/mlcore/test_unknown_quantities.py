import numpy as np
import pytest

from mlcore.routing.predicting import Traits, foresee


def test_line_without_a_quantity_counts_with_the_usual_one():
    history = [Traits("Pick", 1, quantity, np.nan, np.nan) for quantity in (10, 30) * 20]
    measured = np.array([(50, 3 * job.quantity) for job in history], float)
    unknown = Traits("Pick", 1, 0, np.nan, np.nan, lines_without_quantity=1)
    assert foresee([unknown], history, measured).sizes[0] == pytest.approx([50, 60])
