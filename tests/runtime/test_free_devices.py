from types import SimpleNamespace

import pytest

from inglenook.engines.hardware.devices import Device, Survey, processor
from inglenook.engines.hardware.planning import Plan, Share
from inglenook.runtime.free_devices import freed


def twins(back_end):
    return [Device(f"{back_end}{number}", "gpu", 100, 10, "Card") for number in range(2)]


@pytest.mark.parametrize("back_end", ["Vulkan", "CUDA"])
def test_each_of_two_identical_cards_gets_back_only_its_own_share(back_end):
    first, second = cards = twins("Vulkan")
    plan = Plan(512, 4, processor(), 0, (Share(first, 3, 30), Share(second, 1, 5)))
    loaded = SimpleNamespace(plan=plan, survey=Survey(cards, cards))
    assert [card.free_bytes for card in freed(twins(back_end), [loaded])] == [40, 15]
