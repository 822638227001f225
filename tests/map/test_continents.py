import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from matplotlib.path import Path

from formicary._map.globe import Globe
from formicary._map.layout import lay_out
from formicary.plot._drawing import save_map
from formicary.plot._style import LAND

# Madrid, Alice Springs, Denver, Chukotka on both sides of the date line, and inner Antarctica.
ON_LAND = [[40.4, -3.7], [-23.7, 133.9], [39.7, -105], [67, 178], [67, -178], [-80, 60]]
# The Atlantic, the Pacific, the Caspian, the Norwegian Sea at Chukotka's latitude, and the sea beside Fiji's.
AT_SEA = [[30, -40], [0, -150], [42, 50.5], [67, 0], [-16.5, 80]]


@pytest.mark.parametrize("west", [-180, -20, 100, 179])
def test_known_places_are_on_land_or_at_sea_wherever_the_map_is_cut(west):
    globe = Globe(west, 0.8)
    rings = globe.continents(np.array([[0.8 * west, -90], [0.8 * (west + 360), 90]]))
    spots = globe.project(np.array(ON_LAND + AT_SEA))
    crossings = sum(Path(ring).contains_points(spots).astype(int) for ring in rings)
    assert (crossings % 2).tolist() == [1] * len(ON_LAND) + [0] * len(AT_SEA)


@pytest.mark.parametrize(("spread", "has_land"), [(8, True), (0.05, False)])
def test_the_picture_has_coasts_unless_it_is_of_one_town(tmp_path, spread, has_land):
    places = np.random.default_rng(0).normal([40.4, -3.7], spread, (40, 2))
    save_map(lay_out(places, np.arange(40) % 2, places=places), tmp_path / "map.png")
    is_land = (abs(imread(tmp_path / "map.png")[:, :, :3] - to_rgb(LAND)) < 0.003).all(axis=2)
    assert (is_land.mean() > 0.05) == has_land
