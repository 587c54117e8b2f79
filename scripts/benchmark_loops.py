"""How much the seam of a loop jolts, and how much its feet slide, on real walks, runs and idles.

    python -m scripts.benchmark_loops ../shared/data

Each clip goes through `livetrack loop`, and testkit/loops.py measures the file that comes out. "cut" is the same frames
of the source, only repeated.
"""

import argparse
import contextlib
import io
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.cli.main import app
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from scripts.verdicts import are_all_met
from testkit.loops import greatest_jolt, play_bvh, seam_ratio, slide_m_s

CLIPS = {
    "walks": [
        *(f"motion/validation/{name}" for name in ("02_01", "12_01", "12_02")),
        *(f"motion/training/cmu/{name}" for name in ("07_01", "07_04", "10_04", "16_11", "16_33", "17_03")),
        *(f"motion/training/accad/Female1_{name}" for name in ("B01_StandToWalk", "B03_Walk1", "B05_WalkBackwards")),
        *(f"motion/training/accad/Female1_{name}" for name in ("B20_WalkWithBox", "B22_SideStepLeft")),
    ],
    "runs": [
        "motion/validation/02_03",
        *(f"motion/training/cmu/{name}" for name in ("09_01", "09_05", "16_35", "16_48", "16_55", "127_06")),
        *(f"motion/training/accad/Female1_{name}" for name in ("C03_Run", "C07_RunBackwards")),
    ],
    "idles": [
        *(f"motion/training/accad/Female1_{name}" for name in ("A01_Stand", "A02_Sway", "A04_Look", "D2_Wait")),
        *(f"motion/validation-everyday/Male1_{name}" for name in ("A3_SwingArms", "A4_LookAround")),
    ],
    "dialects": [
        f"bvh-dialects/{name}"
        for name in (
            *("blender_6ch_apose", "cmu_raw_amc2bvh", "fair_zup", "metres_15joints", "mixamo_namespace"),
            *("mocapbank_armsdown", "optitrack_style_6ch", "poser_10hz", "secondlife_poser_run", "truebones_poser"),
        )
    ],
}
_MOST_SEAM_RATIO = 1.05
_MOST_ADDED_SLIDE_M_S = 0.01  # at the median of a group


class Row(NamedTuple):
    cut_seam: float  # the worst of the three orders
    seam: float
    jolt: float  # the greatest anywhere in the loop, over the source's
    source_slide_m_s: float
    slide_m_s: float


def _looped(path: Path, output: Path, *flags: str) -> str:
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        app(["loop", str(path), "-o", str(output), "--overwrite", *flags], standalone_mode=False)
    return said.getvalue()


def measured(path: Path, folder: Path) -> tuple[Row, str]:
    """Return a clip's figures, and what `loop` said that it chose. Only the unit, axes and feet are livetrack's."""
    rig = read_humanoid_clip(path).rig
    said = _looped(path, folder / "loop.bvh")
    _looped(path, folder / "in-place.bvh", "--in-place")
    whole, loop, in_place = (
        play_bvh(each, rig.metres_per_unit, rig.up_axis == "z")
        for each in (path, folder / "loop.bvh", folder / "in-place.bvh")
    )
    count = len(loop.positions)
    hips = rig.joints["Hips"]
    travel_m = (loop.positions[-1, hips] - in_place.positions[-1, hips]) * count / (count - 1)
    ((chosen, start_s),) = re.findall(r"Looped (.*? from (\S+) to.*)", said)
    source = whole.part(float(start_s), count + 1)
    cut = source.part(0.0, count)
    cut_travel_m = (source.positions[-1, hips] - source.positions[0, hips]) * (1.0, 0.0, 1.0)
    feet = [joint for bone, joint in rig.joints.items() if bone.endswith(("Foot", "Toes")) and joint < len(loop.names)]
    thrice = loop.repeated(travel_m)
    row = Row(
        cut_seam=max(seam_ratio(cut, cut_travel_m, order) for order in (1, 2, 3)),
        seam=max(seam_ratio(loop, travel_m, order) for order in (1, 2, 3)),
        jolt=greatest_jolt(thrice) / greatest_jolt(source),
        source_slide_m_s=slide_m_s(source, feet),
        slide_m_s=slide_m_s(thrice, feet),
    )
    doubt = " It loops badly." if "loops well" in said else ""
    return row, chosen + doubt


def _line(label: str, row: Row) -> str:
    slides = f"{100 * row.source_slide_m_s:9.1f}{100 * row.slide_m_s:6.1f}"
    return f"{label:<30}{row.cut_seam:9.1f}{row.seam:6.2f}{row.jolt:6.2f}{slides}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds motion/ and bvh-dialects/")
    data = parser.parse_args().data
    checks = {}
    print(f"{'':<30}seam: cut  loop  jolt  cm/s: source  loop")
    with tempfile.TemporaryDirectory() as folder:
        for group, names in CLIPS.items():
            rows = []
            for name in names:
                row, chosen = measured(data / f"{name}.bvh", Path(folder))
                rows.append(row)
                print(f"{_line(Path(name).name, row)}  {chosen}", flush=True)
            median = Row(*np.median(rows, axis=0))
            worst = Row(*np.max(rows, axis=0))
            print(_line(f"{len(rows)} {group}, median", median), _line("  and worst", worst), sep="\n", end="\n\n")
            checks[f"the seams of {group}"] = worst.seam <= _MOST_SEAM_RATIO
            checks[f"the feet of {group}"] = median.slide_m_s <= median.source_slide_m_s + _MOST_ADDED_SLIDE_M_S
    return 0 if are_all_met(checks, 30) else 1


if __name__ == "__main__":
    sys.exit(main())
