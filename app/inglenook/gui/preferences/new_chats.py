"""What every new chat starts with."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inglenook.gui.preferences.controls import choice_line, toggle_line
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.layouts import STRETCH, column
from inglenook.gui.widgets.pages import captioned
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.text_input import TextInput, line_input


class NewChatsPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        choices = state.choices
        self.instructions = box = TextInput(self.tr("Standing instructions"), (4, 12))
        box.setPlaceholderText(self.tr("Answer briefly. I live in Lyon, and use metric units."))
        box.set_text(choices["standing_instructions"])
        box.textChanged.connect(
            lambda: choices.set("standing_instructions", box.text(), typing=True)
        )
        name = line_input(self.tr("Your name"), self.tr("User"))
        name.setMaxLength(100)
        name.setText(choices["user_name"])
        name.textChanged.connect(lambda text: choices.set("user_name", text, typing=True))
        models = {model.id: model.label for model in state.installed_models.usable}
        if (chosen := choices["default_model"]) and chosen not in models:
            models[chosen] = self.tr("A model that isn't here now")
        presets = {preset.key: say(preset.name) for preset in state.presets.all()}
        column(
            captioned(box, self.tr("Every new chat's system prompt begins with these.")),
            choice_line(
                self.tr("Default model"),
                "",
                {"": self.tr("The last one used"), **models},
                chosen,
                partial(choices.set, "default_model"),
            ),
            choice_line(
                self.tr("Default preset"),
                "",
                {"": self.tr("No preset"), **presets},
                choices["default_preset"],
                partial(choices.set, "default_preset"),
            ),
            control_line(
                name, self.tr("Your name"), self.tr("For {{user}} in presets and character cards.")
            ),
            toggle_line(
                self.tr("Let the model write titles"),
                self.tr("After a chat's first answer, while the model is idle."),
                choices["model_titles"],
                partial(choices.set, "model_titles"),
            ),
            toggle_line(
                self.tr("Stop answers that repeat themselves"),
                self.tr("You can always continue one."),
                choices["stop_loops"],
                partial(choices.set, "stop_loops"),
            ),
            STRETCH,
            on=self,
            gap=16,
        )
