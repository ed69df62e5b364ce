from inglenook.storage.ranking import best_first


def test_passages_that_share_only_a_common_word_are_not_worth_reading():
    texts = ["The data is here."] * 20 + ["Other words."] * 20 + ["Recover damaged data."] * 5
    assert sorted(best_first(texts, "How do I recover damaged data?")) == [40, 41, 42, 43, 44]
    assert len(best_first(texts[:41], "How do I recover damaged data?")) == 4
    assert best_first(texts, "zebra") == []
