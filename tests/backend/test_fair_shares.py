"""One project's functions leave room for another's."""

from slopweb.backend import limits
from slopweb.backend.functions.pool import Key, Pool
from slopweb.backend.names import AppDatabase


class Busy:
    has_ended, is_busy = False, True


def test_the_last_places_for_functions_go_to_projects_that_have_none():
    pool = Pool(None, None, [])

    def started(project):
        database = AppDatabase(project * 12, "published")
        if has_room := pool._make_room(database):
            pool._instances[Key(database, None, (object(),))] = Busy()
        return has_room

    counts = [sum(started(project) for _ in range(limits.FUNCTIONS)) for project in "abcde"]
    assert counts == [10, 10, 10, 1, 1]
