"""The colours and the look of both windows."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PyQt5.QtGui import QColor, QPalette
from PyQt5.QtWidgets import QApplication

from livetrack.arrays import Floats

BACKGROUND, PANEL, FIELD, LINE, TEXT, DIM = "#191c22", "#242831", "#1d2027", "#3b414e", "#e6e8ee", "#9299a6"
GOOD, DOUBTFUL, BAD, ACCENT = "#3ddc84", "#ffd23f", "#ff4d4d", "#4f9dff"
LEFT, RIGHT, MIDDLE, PROP, REAL = "#599eff", "#ff9e4d", "#dbdee6", "#c58cff", "#5fe3e8"
CURVES = (LEFT, RIGHT, "#a8ccff", "#ffd1a8", GOOD, PROP, REAL, DOUBTFUL)
# From no error to much. It grows in brightness too, so it does not depend on telling red from green.
ERROR_SCALE = ("#3a62d8", "#b04fc0", "#ff6a4d", "#ffe14d")

_STYLE = f"""
QToolTip {{ color: {TEXT}; background: {FIELD}; border: 1px solid {LINE} }}
QLabel[heading="true"] {{ color: {DIM}; font-weight: bold; padding-top: 6px }}
QLabel[hint="true"] {{ color: {DIM} }}
QPushButton {{ background: #333947; border: 1px solid {LINE}; border-radius: 4px; padding: 4px 9px }}
QPushButton:hover {{ border-color: {ACCENT} }}
QPushButton:checked, QPushButton:pressed {{ background: #2b5d9f; border-color: {ACCENT} }}
QPushButton[main="true"]:enabled {{ background: #2b5d9f; font-weight: bold }}
QPushButton:disabled {{ background: {PANEL}; color: #646b78 }}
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


def health_colour(health: str) -> str:
    return {"ok": GOOD, "out of range": DOUBTFUL, "rotation only": DOUBTFUL, "disconnected": DIM}.get(health, BAD)


def error_tints(shares: Floats) -> Floats:
    """RGB for errors from 0 to 1."""
    stops = np.array([rgba(colour)[:3] for colour in ERROR_SCALE])
    return np.stack([np.interp(shares, np.linspace(0, 1, len(stops)), channel) for channel in stops.T], axis=-1)


def apply_theme(application: QApplication) -> None:
    palette, role = QPalette(QColor("#333947"), QColor(PANEL)), QPalette.ColorRole
    for part, colour in ((role.Base, FIELD), (role.AlternateBase, "#22262e"), (role.Highlight, "#2b5d9f")):
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#646b78"))
    palette.setColor(role.PlaceholderText, QColor(DIM))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
    pg.setConfigOptions(background=BACKGROUND, foreground=DIM)
