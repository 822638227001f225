import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

from formicary._core.errors import InputError

rng = np.random.default_rng(0)
Y = np.arange(90) % 3
# Fiji lies on the date line.
PLACES = (np.array([[-17, 180], [60, 11], [35, 139]])[Y] + rng.normal(0, 0.5, (90, 2))).round(4)
PLACES[:, 1] = ((PLACES[:, 1] + 180) % 360 - 180).round(4)
LAT, LON = PLACES.T


def in_minutes(degrees, sides):
    minutes, seconds = divmod(round(abs(degrees) * 3600, 2), 60)
    return f"{minutes // 60:.0f}°{minutes % 60:.0f}'{seconds:.2f}\"{sides[int(degrees < 0)]}"


def test_distances_follow_the_sphere(prepare):
    X = prepare({"Latitude": LAT, "Longitude": LON}).X
    chords = 2 * np.sin(haversine_distances(np.radians(PLACES))[np.triu_indices(90, 1)] / 2)
    np.testing.assert_allclose(pdist(X) / pdist(X).max(), chords / chords.max(), atol=1e-9)
    assert X.var(axis=0).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("table", "types"),
    [
        ({"lng": LON, "LAT": LAT}, None),
        ({"pickup_lat": LAT, "pickup_long": LON % 360}, None),
        ({"Latitude (°N)": LAT, "Longitude (°E)": LON}, None),
        ({"GPSLatitude": LAT, "GPSLongitude": LON}, None),
        (
            {
                "lat": [f"{each}º {'NS'[int(each < 0)]}" for each in LAT],
                "lon": [f"{'EW'[int(each < 0)]} {abs(each)}" for each in LON],
            },
            None,
        ),
        (
            {
                "lat": [in_minutes(each, "NS") for each in LAT],
                "lon": [in_minutes(each, "EW") for each in LON],
            },
            None,
        ),
        ({"y": LAT, "x": LON}, {"y": "latitude", "x": "longitude"}),
        (
            {
                "lat": [f"{abs(each)}° {'NS'[int(each < 0)]}" for each in LAT],
                "lon": [f"{abs(each)}{'EW'[int(each < 0)]}".replace(".", ",") for each in LON],
            },
            None,
        ),
    ],
)
def test_every_spelling_is_the_same_positions(prepare, table, types):
    prepared = prepare(table, types=types)
    np.testing.assert_allclose(prepared.features[0].values, PLACES)
    assert {each.kind for each in prepared.decisions} == {"latitude", "longitude"}


def test_each_latitude_finds_its_own_longitude(prepare):
    prepared = prepare({"from_lat": LAT, "to_lon": LON[::-1], "to_lat": LAT[::-1], "from_lon": LON})
    assert {each.sources for each in prepared.features} == {("from_lat", "from_lon"), ("to_lat", "to_lon")}


def test_a_cluster_on_the_date_line_has_its_centre_and_extent(fit):
    result = fit({"lat": LAT, "lon": LON})
    assert adjusted_rand_score(Y, result.labels) == 1
    assert result.model.columns == ["lat", "lon"]
    (fiji,) = result.to_dict()["clusters"][result.labels[0]]["traits"]
    center = [[fiji["latitude"], fiji["longitude"]]]
    km = 6371.0088 * haversine_distances(np.radians(PLACES[Y == 0]), np.radians(center))
    assert abs(fiji["longitude"]) > 179.5
    assert 0 <= fiji["radius_km"] - np.quantile(km, 0.9, method="higher") < 10
    with pytest.raises(ValueError, match="a latitude lies from -90 to 90"):
        result.predict({"lat": LON, "lon": LAT})


def test_alone_only_a_longitude_is_special(kind_of):
    assert kind_of(LAT, "lat") == kind_of(LON, "long") == kind_of(LON * 9, "longitude") == "number"
    assert kind_of(LON, "longitude") == "longitude"


def test_swapped_coordinates_get_a_warning(prepare):
    assert "not taken as one position" in prepare({"lat": LON, "lon": LAT}).notes[0]


def test_a_declared_latitude_must_be_one(prepare):
    with pytest.raises(InputError, match=r"Row 1 of the column 'y' .* from -90 to 90"):
        prepare({"y": LON, "x": LAT}, types={"y": "latitude", "x": "longitude"})


@pytest.mark.parametrize(
    ("cells", "types"),
    [
        (["23:30", "0:00", "12:15", "09:00"], None),
        (["23:30:00", "24:00:00", "12:15:00", "09:00:00"], None),
        (["11:30 PM", "12 a.m.", "12.15pm", "9am"], None),
        ([datetime.time(23, 30), datetime.time(0), datetime.time(12, 15), datetime.time(9)], None),
        (["11:30\u202fPM EST", "12\u202fAM", "12:15 p. m.", "9\xa0am"], None),
        (["23:30:00+01", "00:00Z", "12:15:00-03:30", "9:00 Uhr"], None),
        ([f"1899-12-30 {each}:00" for each in ("23:30", "00:00", "12:15", "09:00")], None),
        (list(pd.to_datetime(["23:30", "00:00", "12:15", "09:00"], format="%H:%M").to_pydatetime()), None),
        ([datetime.timedelta(hours=each) for each in (23.5, 0, 12.25, 9)], {"v": "time"}),
        ([23.5, 0, 12.25, 9], {"v": "time"}),
        (["2024-01-31T23:30:00Z", "2024-02-01 00:00", "1/2/24 12:15 PM", "3 Feb 2024, 09:00"], {"v": "time"}),
    ],
)
def test_every_spelling_is_the_same_times(prepare, cells, types):
    (feature,) = prepare({"v": cells * 5}, types=types).features
    assert (feature.kind, (feature.values[:4] % 24).tolist()) == ("time", [23.5, 0, 12.25, 9])


def test_times_may_be_a_categorical(prepare):
    cells = pd.Categorical(["11:30PM", "04:30AM", "09:00AM"] * 9)
    assert prepare(pd.DataFrame({"v": cells})).features[0].values[:2].tolist() == [23.5, 4.5]


@pytest.mark.parametrize("as_cell", [str, datetime.datetime.fromisoformat])
def test_a_day_that_stands_for_a_missing_date_makes_no_times(kind_of, as_cell):
    cells = ["1900-01-01 00:00:00"] * 3 + ["2021-03-04 10:00:00", "2022-05-06 12:30:00"]
    assert kind_of(list(map(as_cell, cells)) * 9) == "date"


def test_picometres_are_no_times(kind_of):
    assert kind_of(["53 pm", "31 pm", "77 pm"] * 9) == "number"


def test_an_exponent_is_no_side_of_the_globe(prepare):
    (feature,) = prepare({"longitude": ["1E-5", "-2.5", "NONE", ".5"] * 9}).features
    np.testing.assert_array_equal(feature.values[:4], [1e-5, -2.5, np.nan, 0.5])


def test_opening_hours_are_no_time_with_a_zone(kind_of):
    assert kind_of(["09:00-17:00", "08:00-12:00"] * 9) == "category"


def test_lengths_of_time_do_not_wrap(kind_of):
    assert (
        kind_of(["30:30:00", "01:00:00", "02:15:00"] * 9)
        == kind_of(["-1:30", "2:00", "3:10"] * 9)
        == "number"
    )
    assert kind_of(["03:25", "04:10", "02:55"] * 9, "Lap time") == "number"
    assert kind_of([1, 3, 4] * 9, "credit_hour") == "number"
    assert kind_of([0, 12, 23] * 9, "pickup_hour") == "time"


def test_midnight_does_not_split_a_group(fit):
    minutes = np.r_[np.arange(-50, 51, 10), np.arange(700, 741, 10)] % 1440
    result = fit({"at": [f"{each // 60}:{each % 60:02}" for each in minutes]}, k=2)
    assert result.labels.tolist() == [0] * 11 + [1] * 5
    assert result.to_dict()["clusters"][0]["text"] == "at around 00:00, 23:20 to 00:40"


@pytest.mark.parametrize(
    ("name", "as_cell"),
    [
        ("v", "POINT ({1} {0})".format),
        ("v", "SRID=4326;Point Z({1} {0} 12.5)".format),
        ("v", '{{"type": "Point", "coordinates": [{1}, {0}]}}'.format),
        ("v", "{0},{1}".format),
        ("v", "{1} {0}".format),
        ("v", lambda north, east: f"{north}; {east}".replace(".", ",")),
        ("v", lambda north, east: f"{in_minutes(north, 'NS')} {in_minutes(east, 'EW')}"),
        (
            "v",
            lambda north, east: f"{abs(north)}° {'NS'[int(north < 0)]}, {abs(east)}° {'EW'[int(east < 0)]}",
        ),
        ("v", "lat: {0}, lon: {1}".format),
        ("Location", "({0}, {1})".format),
        ("Location", "1 Main St\n({0}, {1})".format),
        ("geometry.coordinates", lambda north, east: [east, north]),
    ],
)
def test_a_position_in_one_cell_is_the_same_as_in_two(prepare, encode, name, as_cell):
    cells = [as_cell(*place) for place in PLACES.tolist()]
    prepared = prepare({name: cells})
    assert [each.kind for each in prepared.features] == ["position"]
    np.testing.assert_allclose(prepared.X, prepare({"lat": LAT, "lon": LON}).X, atol=1e-9)
    # Alone, Oslo does not show which number is the latitude.
    np.testing.assert_allclose(encode(prepared, {name: cells[1:2]}).X, prepared.X[1:2])


def test_a_name_gives_the_order_of_a_pair(read):
    assert read(["2.35, 48.85", "2.5, 48.5"], "lnglat").values[0].tolist() == [48.85, 2.35]


def test_other_pairs_are_no_positions(prepare, kind_of):
    assert kind_of([f"({north}, {east})" for north, east in PLACES]) == "vector"
    assert kind_of([f"{north + 200:.2f},{east:.2f}" for north, east in PLACES]) == "id"
    sizes = {"v": ["1.5,2.5", "3.5,1.2", "2.5,2.0"] * 9}
    assert "types={'v': 'position'}" in prepare(sizes).notes[0]
    assert prepare(sizes, types={"v": "position"}).features[0].values[1].tolist() == [3.5, 1.2]
    projected = [f"POINT ({1e4 * east:.1f} {1e4 * north:.1f})" for north, east in PLACES]
    assert "'v' holds points that are not in degrees" in prepare({"v": projected, "x": LAT}).notes[0]


@pytest.mark.parametrize("nowhere", [0, -999])
def test_no_place_is_missing(prepare, encode, nowhere):
    north, east = np.vstack([[[nowhere, nowhere], [0, 32.5]], PLACES]).T
    tables = [
        {"lat": north, "lon": east},
        {"v": [f"POINT ({x} {y})" for y, x in zip(north, east, strict=True)]},
    ]
    for table in tables:
        prepared = prepare(table)
        assert prepared.missing.blank.tolist() == encode(prepared, table).missing.blank.tolist() == [0]
        assert str(nowhere) in prepared.notes[0]
    if nowhere == 0:
        assert not encode(prepare(tables[0]), tables[0], cells=False).missing.blank.size


WINDS = np.tile([0, 22.5, 90, 180, 270, 337.5], 5)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("wind_direction_deg", WINDS),
        ("Heading", np.where(WINDS > 180, WINDS - 360, WINDS)),
        ("v", [f"{each}°" for each in WINDS]),
        ("v", ["N", "NNE", "E", "S", "W", "NNW"] * 5),
        ("WindDir9am", ["North", "north-northeast", "East", "South", "West", "N.N.W."] * 5),
    ],
)
def test_a_direction_is_a_point_on_a_circle(prepare, encode, name, cells):
    prepared = prepare({name: cells})
    chords = 2 * np.abs(np.sin(np.radians(WINDS - WINDS[:, None]) / 2))[np.triu_indices(30, 1)]
    np.testing.assert_allclose(pdist(prepared.X) / pdist(prepared.X).max(), chords / 2, atol=1e-9)
    np.testing.assert_allclose(encode(prepared, {name: [360, 22.5]}).X, prepared.X[:2], atol=1e-9)


def test_a_direction_may_be_in_radians_or_have_none(prepare, encode, read):
    turn = np.linspace(-3.1, 3.1, 32)
    prepared = prepare({"yaw": turn})
    np.testing.assert_allclose(prepared.features[0].values, np.degrees(turn))
    np.testing.assert_allclose(encode(prepared, {"yaw": turn[:1]}).X, prepared.X[:1])
    for calm in (999, "Calm"):
        np.testing.assert_array_equal(
            read([str(calm), *map(str, WINDS)], "wind dir").values, [np.nan, *WINDS]
        )


def test_other_angles_and_regions_do_not_wrap(kind_of):
    assert kind_of(WINDS / 2, "knee angle") == kind_of(WINDS, "oven temp (deg)") == kind_of(WINDS) == "number"
    assert kind_of([*range(1, 9)] * 9 + [350], "degree") == "number"
    assert kind_of(["northeast", "northwest", "southeast", "southwest"] * 5, "region") == "category"


def test_north_does_not_split_a_group(fit):
    result = fit({"heading": np.r_[np.arange(-25, 26, 5), np.arange(170, 191, 5)] % 360}, k=2)
    assert result.labels.tolist() == [0] * 11 + [1] * 5
    assert result.to_dict()["clusters"][0]["text"] == "heading around 0°, 340° to 20°"


def test_a_full_turn_under_another_name_gets_a_warning(prepare):
    assert (
        "types={'v': 'direction'}"
        in prepare({"v": np.random.default_rng(0).normal(0, 30, 300) % 360}).notes[0]
    )


@pytest.mark.parametrize("points", ["N NO O SO S SW W NW", "N NO O ZO Z ZW W NW", "N NE E SE S SO O NO"])
def test_a_compass_in_another_language_keeps_its_east(prepare, encode, points):
    prepared = prepare({"wind": points.split() * 3})
    assert prepared.features[0].values[:8].tolist() == list(range(0, 360, 45))
    np.testing.assert_allclose(encode(prepared, {"wind": ["O"]}).X[0], prepared.X[points.split().index("O")])


@pytest.mark.parametrize("form", ["{} {} 35.0 4.9", "LatLng({}, {})"])
def test_a_position_from_a_field_survey_or_a_map(read, form):
    places = [[48.5 + each, 2.25 - each] for each in range(8)]
    assert read([form.format(*each) for each in places], "gps").values.tolist() == places
