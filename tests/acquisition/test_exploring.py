from coflab.acquisition import rules


def test_a_batch_explores_more_when_more_is_to_come():
    assert 0 < rules.ucb_beta(0) < rules.ucb_beta(30) < rules.ucb_beta(90) < 3


def test_a_campaign_with_no_plan_is_never_thought_to_be_over():
    assert rules.still_to_come(5000, 8, None) > rules.still_to_come(5000, 8, 3) == 0
    assert rules.still_to_come(8, 8, 100) == 92
