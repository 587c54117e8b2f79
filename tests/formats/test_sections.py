"""What the declared types of the TOML files let through, and how they word a refusal."""

from pathlib import Path

import pytest

from livetrack import LivetrackError
from livetrack.evaluation.studies.study import load_study
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.documents.model_toml import load_model
from livetrack.service.settings import RunSettings
from livetrack.service.settings_toml import load_settings

PATH = Path("file.toml")
LOADERS = {
    "settings": load_settings,
    "layout": lambda path: load_layout(str(path)),
    "model": lambda path: load_model(str(path)),
    "mapping": load_mapping,
    "study": load_study,
}
HEAD = '[[tracker]]\nrole = "head"\n'


def load(kind, text):
    PATH.write_text(text)
    return LOADERS[kind](PATH)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("settings", 'monitor = "yes"', "monitor has 'yes'. Give true or false."),
        ("settings", "monitor = 1", "monitor has 1. Give true or false."),
        ("settings", "fps = true", "fps is True. Give a number from 1 to 1000."),
        ("settings", 'fps = "30"', "fps is '30'. Give a number from 1 to 1000."),
        ("settings", "fps = nan", "fps is nan. Give a number from 1 to 1000."),
        ("settings", "seed = 2.0", "seed is 2.0. Give a whole number from 0"),
        ("settings", "control = true", "control has True. Give a whole number or text in quotes."),
        ("settings", 'devices = ["A", 3]', "devices has 3. Give text in quotes."),
        ("settings", "send = 3", "send has 3. Give text in quotes or a table."),
        ("settings", '[[send]]\nurl = "vmc://a:1"\nwithout = [1]', "without has 1. Give text in quotes."),
        ("settings", "roles = 3", "roles has 3. Give a table."),
        ("settings", "[roles]\nA = 3", "A has 3. Give text in quotes."),
        ("settings", "[filters]\nfps = 30", "fps is under [filters]. Move it above the first [table]."),
        ("settings", "[filters.floor]\non = 1", "on has 1. Give true or false."),
        ("settings", "fps = 0\nmonitr = true", "Unknown key 'monitr'. Did you mean 'monitor'?"),
        ("layout", "tracker = 3", "tracker has 3. Give a table."),
        ("layout", HEAD + "base = 6", "A key of the whole file goes above the first [table]."),
        ("layout", HEAD + "offset_m = [0, 1]", "offset_m is [0, 1]. Give three numbers: x, y and z."),
        ("layout", HEAD + "offset_m = [0, 0, inf]", "offset_m has inf. Give a number."),
        ("model", '[[stage]]\nkind = "noise"\nexcept = 1', "except has 1. Give text in quotes."),
        ("model", '[[stage]]\nkind = "noise"\nexcepted = "head"', "Unknown parameter 'excepted'."),
        ("mapping", f"unit_m = {10**30}", "unit_m is far too large."),
        ("study", "[clips]\nwalks = [3]", "clips has 3. Give text in quotes."),
        ("study", "seeds = 0", "seeds is 0. Give how many"),
        ("study", "seeds = true", "seeds has True. Give a whole number."),
    ],
)
def test_a_refusal_names_the_file_the_key_the_value_and_the_remedy(kind, text, message):
    with pytest.raises(LivetrackError) as refusal:
        load(kind, text)
    assert str(refusal.value).startswith(f"Cannot use the {kind} file.toml. ")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("short", "in_full"),
    [
        ('devices = "A"', 'devices = ["A"]'),
        ("control = 39571", 'control = "39571"'),
        ("fps = 30", "fps = 30.0"),
        ('version = "1"', "version = 1"),
        ('send = "vmc://a:1"', '[[send]]\nurl = "vmc://a:1"'),
        ("filters.mirror = true", "[filters.mirror]\non = true"),
    ],
)
def test_a_short_form_means_the_same(short, in_full):
    assert load("settings", short) == load("settings", in_full)


def test_an_empty_settings_file_changes_nothing():
    assert load("settings", "") == RunSettings()
