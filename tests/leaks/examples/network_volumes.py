import numpy as np
import pytest
from small_networks import write_volume


def write(folder, sheet, wrecked):
    pytest.importorskip("torch")
    for row, (name, shade) in enumerate(zip(sheet["id"], sheet["shade"], strict=True)):
        write_volume(
            folder, name, -3 * shade if name in wrecked else shade, np.random.default_rng(row)
        )
