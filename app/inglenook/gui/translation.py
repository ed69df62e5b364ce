"""Chooses the interface's language, and translates the phrases of the layers below."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from inglenook.core.folders import bundled
from inglenook.core.phrases import Phrase

# Each language is named in itself, so that it can be found from any other.
LANGUAGES = {"en": "English", "zh_CN": "简体中文"}


def install_language(app: QCoreApplication, choice: str) -> list[QTranslator]:
    """Any `choice` that isn't in LANGUAGES follows the system."""
    if choice not in LANGUAGES:
        spoken = (tag[:2] for tag in QLocale.system().uiLanguages())
        choice = (
            "zh_CN" if next((tag for tag in spoken if tag in ("en", "zh")), "") == "zh" else "en"
        )
    if QLocale().language() != QLocale(choice).language():
        QLocale.setDefault(QLocale(choice))  # For dates, and the Chinese forms of Han characters.
    if choice == "en":
        return []
    translators = []
    for name, folder in (
        ("qtbase", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)),
        ("inglenook", str(bundled("resources") / "translations")),
    ):
        translator = QTranslator(app)
        if translator.load(f"{name}_{choice}", folder):
            app.installTranslator(translator)
            translators.append(translator)
    return translators


def say(phrase: Phrase | str) -> str:
    """A plain string is the user's own text, and stays as it is."""
    return phrase.render(QCoreApplication.translate) if isinstance(phrase, Phrase) else phrase
