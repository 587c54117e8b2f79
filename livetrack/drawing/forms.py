"""Forms built from a plug-in's declared parameters."""

from collections.abc import Callable, Mapping
from typing import Any

from PyQt5.QtWidgets import QCheckBox, QLineEdit, QWidget

from livetrack.drawing.widgets import Action, Number, form, holding, row, without_margins
from livetrack.plugins import Declared, PerAxis, declared_parameters, per_axis

_LARGEST = 1e9  # stands in for no limit, which a spin box cannot have
_DECIMALS = 4


def _field(declared: Declared, value: Any, changed: Action) -> tuple[QWidget, Callable[[], object]]:
    """Return the widget for one parameter, and a function that reads its value."""
    if declared.type is bool:
        box = QCheckBox()
        box.setChecked(value)
        box.clicked.connect(lambda: changed())
        return box, box.isChecked
    if declared.type is str:
        line = QLineEdit(str(value))
        line.editingFinished.connect(lambda: changed())
        return line, line.text
    lowest = max(declared.about.lowest, -_LARGEST)
    highest = min(declared.about.highest, _LARGEST)
    if declared.type == PerAxis:
        axes = [
            Number(each, lowest, highest, decimals=_DECIMALS, action=changed)
            for each in per_axis(declared.checked(value))
        ]
        return holding(row(*axes)), lambda: [axis.value() for axis in axes]
    decimals = 0 if declared.type is int else _DECIMALS
    number = Number(value, lowest, highest, decimals=decimals, unit=declared.about.unit, action=changed)
    return number, lambda: declared.type(number.value())


class ParameterForm(QWidget):
    def __init__(self, plugin: Callable[..., Any], values: Mapping[str, object], changed: Action) -> None:
        super().__init__()
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], object]] = {}
        self._given = dict(values)
        for name, declared in declared_parameters(plugin).items():
            self.fields[name], self._readers[name] = _field(declared, values.get(name, declared.default), changed)
            self.fields[name].setToolTip(f"{name}: {declared.about.meaning}; {declared.allowed}")
        self._as_shown = {name: read() for name, read in self._readers.items()}
        rows = [(name.replace("_", " ").capitalize(), field) for name, field in self.fields.items()]
        self.setLayout(without_margins(form(*rows)))

    def values(self) -> dict[str, object]:
        """Return the parameters that were given or changed. One that was not touched stays as given, unrounded."""
        now = {name: read() for name, read in self._readers.items()}
        return self._given | {name: value for name, value in now.items() if value != self._as_shown[name]}


class SwappedForm(QWidget):
    """The place of a form that follows a choice of plug-in."""

    def __init__(self, changed: Action) -> None:
        super().__init__()
        self._changed = changed
        self.form: ParameterForm | None = None
        self._layout = without_margins(row())
        self.setLayout(self._layout)

    def show_plugin(self, plugin: Callable[..., Any] | None, values: Mapping[str, object] | None = None) -> None:
        if old := self.form:
            self.form = None
            old.hide()
            old.deleteLater()
        if plugin:
            self.form = ParameterForm(plugin, values or {}, lambda: self.form and self._changed())
            self._layout.addWidget(self.form)

    def values(self) -> dict[str, object]:
        return self.form.values() if self.form else {}
