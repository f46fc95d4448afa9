"""Does a strip of similar products save shoppers time?"""

from recpilot.data.ratings import Ratings
from recpilot.shop import strips
from recpilot.shop.core import Core, dense_core
from recpilot.shop.menu import Menu
from recpilot.shop.strips import Strip
from recpilot.studies.context import Context
from recpilot.studies.shopping import default, paper
from recpilot.studies.shopping.result import ShoppingResult
from recpilot.studies.shopping.settings import ShoppingSettings


def run(
    ratings: Ratings, context: Context, settings: ShoppingSettings | None = None
) -> ShoppingResult:
    """Raises `UnsuitableDataError` without categories, or with too few users who like enough."""
    settings = settings or ShoppingSettings()
    Menu.require_categories(ratings.catalog)
    as_ahn = context.protocol == "paper"
    core = dense_core(
        ratings,
        users=settings.users,
        products=settings.products,
        fewest_users=2 * settings.shoppers if as_ahn else default.SHOPPERS,
        outsiders=not as_ahn,
    )
    added = [strips.recommended_by(recommender) for recommender in context.recommenders]
    own, coverage = _own_strips(ratings, core, settings)
    protocol = paper.run if as_ahn else default.run
    result = protocol(core, context, settings, (*added, *own))
    return result.model_copy(update={"own_strips_coverage": coverage})


def _own_strips(
    ratings: Ratings, core: Core, settings: ShoppingSettings
) -> tuple[list[Strip], float | None]:
    if settings.strips is None:
        return [], None
    from recpilot.shop.strip_file import read_strips  # the table reader is slow to import

    lists = read_strips(settings.strips, ratings.item_ids, core.ratings.item_ids)
    longest = min(int(lists.lengths.max()), 2 * settings.strip_length)
    return [strips.given(strips.table_of(lists, longest))], float((lists.lengths > 0).mean())
