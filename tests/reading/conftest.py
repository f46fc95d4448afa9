import pytest

from recpilot.errors import InputError
from recpilot.reading.ratings import read_ratings


@pytest.fixture
def save(tmp_path):
    def save(content, name="ratings.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Reads text as a file. A catalogue may be text too."""

    def read(content, items=None, **options):
        source = save(content) if isinstance(content, str | bytes) else content
        items = save(items, "items.csv") if isinstance(items, str | bytes) else items
        return read_ratings(source, items, **options)

    return read


@pytest.fixture
def refusal(read):
    """The message with which the input is refused."""

    def refusal(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture(scope="session")
def cells():
    """Ratings as {(user, item): rating}."""

    def cells(ratings):
        rows = zip(ratings.users, ratings.items, ratings.values.tolist(), strict=True)
        return {(ratings.user_ids[u], ratings.item_ids[i]): value for u, i, value in rows}

    return cells


@pytest.fixture(scope="session")
def bought():
    """The events as sorted (user, item, more columns), where a guest is ""."""

    def bought(ratings, *more):
        events = ratings.events
        users = [*events.user_ids, ""]
        rows = zip(
            events.users, events.items, *(getattr(events, n).tolist() for n in more), strict=True
        )
        return sorted((users[user], events.item_ids[item], *rest) for user, item, *rest in rows)

    return bought
