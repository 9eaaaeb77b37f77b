import numpy as np

from forecast.models.transforms import is_positive, to_log_scale


def test_to_log_scale_transforms_only_positive_rows():
    values = np.array([[1.0, np.e, np.nan], [0.0, 2.0, 3.0], [-1.0, 2.0, np.nan]])
    assert is_positive(values)[:, 0].tolist() == [True, False, False]
    np.testing.assert_allclose(to_log_scale(values), [[0, 1, np.nan], *values[1:]])
