from pathlib import Path

import pytest

from livetrack import LivetrackError
from livetrack.calibration.height import parse_height
from livetrack.service.settings_toml import load_settings


@pytest.mark.parametrize(
    "text", ["1.72", "172", "172cm", "1,72 m", " 172 CM ", "1m72", "1720mm", "1.72 metres", "\uff11\uff17\uff12"]
)
def test_a_metric_height_is_read(text):
    assert parse_height(text) == pytest.approx(1.72)


@pytest.mark.parametrize(
    "text",
    ["5'8\"", "5'8", "5ft8", "5 ft 8 in", "5feet 8inches", "5\u20198\u201d", "5\u20328\u2033", "5'8''", "68in"],
)
def test_a_height_in_feet_and_inches_is_read(text):
    assert parse_height(text) == pytest.approx(1.7272)


@pytest.mark.parametrize("text", ["", "tall", "nan", "-1.7", "17.2", "5.8", "5.8ft", "68", "172m", "5ft13", "1720"])
def test_what_is_no_height_is_refused_with_examples(text):
    with pytest.raises(LivetrackError, match=r"not a height.*172cm"):
        parse_height(text)


@pytest.mark.parametrize(("value", "metres"), [("1.72", 1.72), ("172", 1.72), ('"6ft"', 1.8288)])
def test_the_settings_take_a_height_as_a_number_or_as_text(value, metres):
    Path("s.toml").write_text(f'height = {value}\nprofile = "Zoë"\nbackground_fit = false', "utf-8")
    settings = load_settings(Path("s.toml"))
    assert (settings.height_m, settings.profile, settings.background_fit) == (pytest.approx(metres), "Zoë", False)
