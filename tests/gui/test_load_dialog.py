"""The GPU and memory dialog, with real workers for devices."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QWidget

from inglenook.core.files.folders import settings_file
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.engines.capabilities import supports
from inglenook.engines.proxy import EngineProxy
from tests.support.gpus import stand_in
from tests.support.helpers import child_processes
from tests.support.offloading import running_worker


@pytest.fixture
def worker():
    with running_worker() as worker:
        yield worker


def opened(app):
    app.settle()
    app.keys("Ctrl+G")
    dialog = app.dialog()
    app.wait(lambda: dialog.estimate.plan and not dialog.estimate.busy)
    return dialog


def test_every_setting_has_a_named_control_and_the_bar_follows(app):
    dialog = opened(app)
    assert dialog.editors["context"].isVisible()
    supported = {row.key for row in MODEL_SETTINGS if supports("llama.cpp", row.key)}
    assert dialog.editors.keys() == supported - {"device", "chat_template"}
    for page in reversed(range(dialog.tabs.count())):
        dialog.tabs.setCurrentIndex(page)
        for widget in filter(QWidget.isVisible, dialog.findChildren(QWidget)):
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
                assert QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        for box in filter(QWidget.isVisible, dialog.findChildren(QComboBox)):
            app.wait(lambda box=box: box.width() >= box.sizeHint().width())
    assert not dialog.editors["gpu_layers"].isEnabled()
    assert not dialog.editors["gpu_layers"].isVisible()
    assert dialog.no_gpu.isVisible() or dialog.advice.isVisible()
    bar, _ = dialog.gauges.lines["RAM"]
    before = bar.value()
    dialog.editors["context"].control.setValue(1_000_000)
    assert bar.value() > before
    large = dialog.estimate.plan.ram_bytes
    dialog.editors["cache_type_v"].control.setCurrentText("q4_0")
    app.wait(lambda: not dialog.estimate.busy)
    assert dialog.estimate.plan.ram_bytes < large * 0.8
    dialog.editors["flash_attention"].control.setCurrentText("Off")
    assert "needs flash attention" in dialog.problem.message.text()
    assert not dialog.apply.isEnabled()
    app.click("Reset all")
    dialog.editors["override_kv"].control.set_text("nonsense")
    app.click("Apply")
    assert dialog.isVisible()
    assert dialog.editors["override_kv"].isVisible()
    app.click("Cancel")
    assert app.state.models.settings == {}


@pytest.mark.slow
def test_a_choice_of_vulkan_holds_once_cuda_is_added(
    cuda_add_on, vulkan_stand_in, launch, hello_model, services
):
    stand_in(cuda_add_on, "CUDA")
    library = services.library
    library.set_load_settings(library.open_file(hello_model), {"device": ["Vulkan0"]})
    dialog = opened(launch(hello_model))
    assert [device.name for device in dialog.estimate.chosen] == ["Vulkan0"]
    assert dialog.apply.isEnabled()


@pytest.mark.slow
def test_what_the_model_holds_through_vulkan_counts_as_free_for_cuda(
    cuda_add_on, vulkan_stand_in, launch, hello_model
):
    stand_in(cuda_add_on, "CUDA", fault="CRASH_IN_KERNEL")
    app = launch(hello_model)
    app.send("One")
    (loaded,) = app.state.models.loaded_models
    (share,) = loaded.plan.shares
    (card,) = opened(app).estimate.chosen
    assert (share.device.name, card.name) == ("Vulkan0", "CUDA0")
    assert card.free_bytes == share.device.free_bytes + share.bytes


def test_a_worker_is_added_takes_layers_and_the_chat_goes_on(app, worker):
    app.send("One")
    dialog = opened(app)
    dialog.editors["rpc"].control.set_text(f"{worker.address}\n")
    app.wait(lambda: "RPC0" in dialog.gauges.lines and not dialog.estimate.busy)
    layers = dialog.editors["gpu_layers"]
    assert layers.automatic.isChecked()
    assert layers.slider.value() == 2
    layers.slider.setValue(1)
    assert not layers.automatic.isChecked()
    app.click("Apply")
    app.refocus()
    app.send("Two")
    assert app.texts == ["One", "Hello there.", "Two", "Hello there."]
    assert app.ui.picker.status.text() == "1 of 2 layers on the GPU"
    dialog = opened(app)  # The worker is busy with our own model now.
    assert "1 on CPU, 1 on RPC0" in dialog.summary.text()
    assert not dialog.problem.isVisible()
    app.click(f"RPC0  ·  {worker.address}")
    app.click("Apply")
    app.refocus()
    assert app.state.models.facts.layers == {"CPU": 2}


@pytest.mark.slow
def test_a_worker_is_paired_with_by_its_code(app):
    with running_worker(paired=False) as worker:
        dialog = opened(app)
        dialog.tabs.setCurrentIndex(dialog.tabs.count() - 1)
        dialog.editors["rpc"].control.set_text(worker.address)
        app.wait(lambda: "needs its pairing code" in dialog.problem.message.text())
        form = dialog.pairing
        assert form.address.text() == worker.address
        form.code.setText("0" * 25)
        app.click("Pair")
        app.wait(lambda: "another pairing code" in form.outcome.text())
        form.code.setText(worker.code)
        QTest.keyClick(form.code, Qt.Key.Key_Return)
        app.wait(lambda: "RPC0" in dialog.gauges.lines and not dialog.estimate.busy)
        app.click("Apply")
        app.refocus()
        app.send("Hi")
        assert app.state.models.facts.layers == {"RPC0": 2}
        assert worker.code not in settings_file().read_text(encoding="utf-8")


def test_after_a_crash_the_answer_goes_on_and_the_gpu_can_be_tried_again(ticking, worker):
    app, models = ticking, ticking.state.models
    models.change_settings(models.current, {"rpc": [worker.address]})
    app.state.chat.change_settings({"max_tokens": 300})
    app.send("Count", wait=False)
    for tokens in (1, 150):  # The first time, the connection to the worker gets the blame.
        app.wait(lambda tokens=tokens: app.state.chat.live and app.state.chat.live.tokens > tokens)
        for process in child_processes():
            process.kill()
    app.settle()
    assert app.views[1].message.text == "tick tock.\n" * 100
    assert app.ui.picker.status.text() == "1 of 2 layers on the GPU"
    app.click("Try the GPU again")
    app.settle()
    assert app.ui.picker.status.text() == "2 of 2 layers on the GPU"


def test_short_of_ram_the_window_asks_first(launch, hello_model, monkeypatch):
    real_plan = EngineProxy.plan

    def with_little_ram(*arguments):
        plan = yield from real_plan(*arguments)
        return replace(plan, processor=replace(plan.processor, free_bytes=10**6))

    monkeypatch.setattr(EngineProxy, "plan", with_little_ram)
    app = launch(hello_model)
    app.settle()
    assert "1 MB is free" in app.ui.banner.message.text()
    assert app.state.models.loaded is False
    app.click("Load anyway")
    app.send("Hi")
    assert app.texts == ["Hi", "Hello there."]
