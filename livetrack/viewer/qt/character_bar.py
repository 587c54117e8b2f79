"""The row above the 3D view that names the character, and adjusts it."""

from functools import partial
from pathlib import Path

from PyQt5.QtWidgets import QCheckBox, QWidget

from livetrack.animation.retargeting.spacing import ARMS_DEG, STANCE_DEG, Spacing
from livetrack.drawing.widgets import Number, button, holding, label, row
from livetrack.formats.presets.characters import PRESETS
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.menus import Entry


def character_entries(bench: Bench) -> list[Entry]:
    presets = [
        Entry(f"{name.title()}'s mannequin", "", partial(bench.open_character, Path(name)), "nothing")
        for name in PRESETS
    ]
    return [
        Entry("Choose…", "Ctrl+K", bench.ask_for_character, "nothing"),
        *presets,
        Entry("Take it off", "", partial(bench.edit, partial(bench.wear, None)), "nothing"),
    ]


class CharacterBar(QWidget):
    """It is about the chosen performer's character, or else everyone's, and is hidden while there is none."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.name = label()
        self.change = button("Change…", bench.ask_for_character, "Choose another character (Ctrl+K)")
        self.take_off = button("Take off", lambda: bench.wear(None), "Show and save the performer's own body")
        self.stance = Number(0.0, *STANCE_DEG, decimals=1, unit="°", action=self._space)
        self.arms = Number(0.0, *ARMS_DEG, decimals=1, unit="°", action=self._space)
        for field in (self.stance, self.arms):
            field.setStepType(Number.StepType.DefaultStepType)  # whole degrees
        self.stance.setToolTip("How far each leg is turned outwards. It is remembered for this character")
        self.arms.setToolTip("How far each arm is turned outwards. It is remembered for this character")
        self.root_motion = QCheckBox("Root motion")
        self.root_motion.setToolTip("In saved files, a root bone on the floor travels. Otherwise the hips do")
        self.root_motion.clicked.connect(lambda is_wanted: bench.give_root_motion(bench.costumes[0], is_wanted))
        self._spacing = holding(row(label("Stance width"), self.stance, label("Arm spacing"), self.arms))
        adjustments = (self.root_motion, self._spacing)
        self.setLayout(row(label("Character:"), self.name, self.change, self.take_off, None, *adjustments))

    def refresh(self) -> None:
        costumes = self._bench.costumes
        self.name.setText(", ".join(each.name for each in costumes))
        self._spacing.setVisible(len(costumes) == 1 and bool(self._bench.editors))
        self.root_motion.setVisible(len(costumes) == 1 and costumes[0].has_root_bone)
        if costumes:
            self.root_motion.setChecked(costumes[0].has_root_motion)
            self.stance.show_value(costumes[0].spacing.stance_deg)
            self.arms.show_value(costumes[0].spacing.arms_deg)
        self.setEnabled(not self._bench.jobs.is_busy)
        self.setVisible(bool(costumes))

    def _space(self) -> None:
        (costume,) = self._bench.costumes
        spacing = Spacing(self.stance.value(), self.arms.value())
        self._bench.edit(partial(self._bench.wardrobe.space, costume, spacing))
