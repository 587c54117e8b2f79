"""The colours and the look of both windows."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PyQt5.QtGui import QColor, QPalette
from PyQt5.QtWidgets import QApplication

from livetrack.arrays import Floats

BACKGROUND = "#191c22"
PANEL = "#242831"
FIELD = "#1d2027"
LINE = "#3b414e"
TEXT = "#e6e8ee"
DIM = "#9299a6"
ACCENT = "#4f9dff"
_BUTTON = "#333947"
_CHOSEN = "#2b5d9f"
_DISABLED = "#646b78"
_ALTERNATE_ROW = "#22262e"

GOOD = "#3ddc84"
DOUBTFUL = "#ffd23f"
BAD = "#ff4d4d"
_HEALTH_COLOURS = {"ok": GOOD, "out of range": DOUBTFUL, "rotation only": DOUBTFUL, "disconnected": DIM}

LEFT = "#599eff"
RIGHT = "#ff9e4d"
MIDDLE = "#dbdee6"
PALE_LEFT = "#a8ccff"
PALE_RIGHT = "#ffd1a8"
PROP = "#c58cff"
REAL = "#5fe3e8"  # where a device is before the hardware model
_PERFORMERS = ("#6fe0c0", "#ff8fc8", "#d8e86a", "#b9a5ff")

SIDELESS_CURVES = (GOOD, PROP, REAL, DOUBTFUL)
CURVES = (LEFT, RIGHT, PALE_LEFT, PALE_RIGHT, *SIDELESS_CURVES)
# From no error to much. It grows in brightness too, so it does not depend on telling red from green.
ERROR_SCALE = ("#3a62d8", "#b04fc0", "#ff6a4d", "#ffe14d")

_STYLE = f"""
QToolTip {{ color: {TEXT}; background: {FIELD}; border: 1px solid {LINE} }}
QLabel[heading="true"] {{ color: {DIM}; font-weight: bold; padding-top: 6px }}
QLabel[hint="true"] {{ color: {DIM} }}
QPushButton {{ background: {_BUTTON}; border: 1px solid {LINE}; border-radius: 4px; padding: 4px 9px }}
QPushButton:hover {{ border-color: {ACCENT} }}
QPushButton:checked, QPushButton:pressed {{ background: {_CHOSEN}; border-color: {ACCENT} }}
QPushButton[main="true"]:enabled {{ background: {_CHOSEN}; font-weight: bold }}
QPushButton:disabled {{ background: {PANEL}; color: {_DISABLED} }}
QTabBar::tab {{ color: {DIM}; padding: 6px 12px; border-bottom: 2px solid transparent }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT} }}
QTabWidget::pane {{ border: 0; border-top: 1px solid {LINE} }}
QHeaderView::section {{ background: {PANEL}; color: {DIM}; border: 0; padding: 3px }}
QCheckBox::indicator, QAbstractItemView::indicator {{
    width: 10px; height: 10px; margin: 1px; border: 1px solid #6a7283; border-radius: 3px
}}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{ background: {ACCENT}; border-color: {TEXT} }}
QTabBar QPushButton {{ background: none; border: 0; padding: 0 6px 0 0; color: {DIM} }}
QStatusBar::item {{ border: 0 }}
"""


@cache
def rgba(colour: str, alpha: float = 1.0) -> tuple[float, ...]:
    parsed = QColor(colour)
    return parsed.redF(), parsed.greenF(), parsed.blueF(), alpha


def performer_colour(index: int, count: int) -> str:
    """Return the colour of one of so many performers. One who is alone needs none."""
    return _PERFORMERS[index % len(_PERFORMERS)] if count > 1 else MIDDLE


def health_colour(health: str) -> str:
    return _HEALTH_COLOURS.get(health, BAD)


def error_tints(shares: Floats) -> Floats:
    """Return RGB from the error scale, for errors from 0 to 1."""
    stops = np.array([rgba(colour)[:3] for colour in ERROR_SCALE])
    return np.stack([np.interp(shares, np.linspace(0, 1, len(stops)), channel) for channel in stops.T], axis=-1)


def apply_theme(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(_BUTTON), QColor(PANEL))
    palette.setColor(role.Base, QColor(FIELD))
    palette.setColor(role.AlternateBase, QColor(_ALTERNATE_ROW))
    palette.setColor(role.Highlight, QColor(_CHOSEN))
    for part in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(_DISABLED))
    palette.setColor(role.PlaceholderText, QColor(DIM))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
    pg.setConfigOptions(background=BACKGROUND, foreground=DIM)
