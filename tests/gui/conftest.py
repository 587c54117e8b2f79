"""One virtual screen and one Qt for each test process. xdotool sends the windows real X events."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.support import need


@pytest.fixture(scope="session")
def display():
    need(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb and xdotool")
    from livetrack.drawing.application import start_qt

    # Qt ends the process if its screen goes first, so the server is left to end with its last client.
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-terminate"]
    arguments += ["-dpi", "96"]  # so that a pixel of Qt's is one of the screen's
    server = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    settings, interval = (
        {"DISPLAY": ":" + server.stdout.readline().strip(), "QT_QPA_PLATFORM": "xcb"},
        sys.getswitchinterval(),
    )
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        application = start_qt()
    sys.setswitchinterval(interval)
    yield settings, application, server


class User:
    def __init__(self, application):
        self.application, self.windows = application, []

    def open(self, window):
        from livetrack.drawing.application import show_errors_over

        show_errors_over(window)
        window.move(0, 0)
        window.show()
        self.windows.append(window)
        self.focus(window)
        return window

    def focus(self, window):
        """There is no window manager to do it."""
        self.wait_for(lambda: window.windowHandle().isExposed())
        window.activateWindow()
        self.wait_for(window.isActiveWindow)

    def wait_for(self, test, seconds=90):
        deadline = time.monotonic() + seconds
        while not (outcome := test()):
            assert time.monotonic() < deadline, self.dialog_text()
            self.application.processEvents()
            time.sleep(0.002)
        return outcome

    def pause(self, seconds=0.03):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], check=True, timeout=30)
        self.application.sync()
        self.pause()

    def move(self, widget, place=None):
        from PyQt5.QtCore import QPoint

        if place is not None and not isinstance(place, QPoint):
            place = QPoint(*np.rint(place).astype(int).tolist())
        on_screen = widget.mapToGlobal(widget.rect().center() if place is None else place)
        self.do("mousemove", on_screen.x(), on_screen.y())

    def click(self, widget, place=None, button=1):
        self.move(widget, place)
        self.do("click", button)

    def drag(self, widget, start, end, button=1, release=True):
        self.move(widget, start)
        self.do("mousedown", button)
        for share in (0.5, 1.0):
            self.move(widget, start + (end - start) * share)
        if release:
            self.do("mouseup", button)

    def keys(self, *keys):
        for key in keys:
            self.do("key", key)

    def enter(self, field, text):
        self.click(field, (12, field.height() / 2))
        self.keys("ctrl+a")
        self.do("type", "--delay", 2, text)
        self.keys("Return")

    def choose(self, box, text):
        self.click(box)
        view = box.view()
        self.wait_for(view.isVisible)
        self.pause(self.application.doubleClickInterval() / 1000)  # a list ignores a click that comes too soon
        index = box.model().index(box.findText(text), 0)
        view.scrollTo(index)
        chosen = []
        box.activated.connect(chosen.append)
        self.click(view.viewport(), (20, view.visualRect(index).center().y()))
        assert self.wait_for(lambda: chosen) == [index.row()]

    def tick(self, tree, row, column=0):
        place = tree.visualRect(tree.model().index(row, column))
        self.click(tree.viewport(), (place.left() + 9, place.center().y()))

    def dialog(self):
        dialog = self.wait_for(self.application.activeModalWidget)
        self.focus(dialog)
        return dialog

    def dialog_text(self):
        return getattr(self.application.activeModalWidget(), "text", str)()

    def answer(self, text):
        """Press one of a message box's buttons, and return what it said."""
        box = self.dialog()
        said = box.text()
        self.click(next(each for each in box.buttons() if text in each.text().replace("&", "")))
        self._back_in_window()
        return said

    def give_file(self, name):
        self.dialog()
        self.keys("ctrl+a")
        self.do("type", "--delay", 2, name)
        self.keys("Return")
        self._back_in_window()

    def _back_in_window(self):
        if not self.application.activeModalWidget() and self.windows[-1].isVisible():
            self.focus(self.windows[-1])


@pytest.fixture
def screen(display, monkeypatch):
    """For this process's children too."""
    for name, value in display[0].items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("XDG_CONFIG_HOME", os.environ["XDG_STATE_HOME"])  # where Qt's file dialog remembers folders


@pytest.fixture
def user(display, screen, monkeypatch):
    from PyQt5 import sip

    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    yield (user := User(display[1]))
    left_open = user.dialog_text()
    user.do("mouseup", 1)
    for window in user.windows:
        window.timer.stop()
        window.hide()
        sip.transferto(window, None)  # pyqtgraph's items do not survive being collected in any order
    assert not left_open
