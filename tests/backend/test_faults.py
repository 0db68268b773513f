"""A short run of the kills. `make faults` is the long one."""

from tests import data_faults


def test_kills_lose_no_acknowledged_row_and_run_no_migration_twice(tmp_path, provider):
    tally = data_faults.run(tmp_path / "home", provider, kills=3, seed=1)
    assert tally.harm == []
    assert tally.acknowledged
    assert tally.migrations
