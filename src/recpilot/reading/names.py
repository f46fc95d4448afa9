"""The names that columns go by. Case, spaces and punctuation do not count."""

import re
import unicodedata
from functools import lru_cache

from recpilot.data.events import Kind

RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


def _ids(nouns: str) -> set[str]:
    endings = ("", "id", "ids", "no", "nr", "number", "key", "code", "idx", "index", "uuid")
    forms = {noun + ending for noun in nouns.split() for ending in endings}
    return forms | {form for noun in nouns.split() for form in ("id" + noun, noun + "s")}


def _names(names: str) -> set[str]:
    return set(names.split())


def _suffixed(nouns: str, endings: str) -> set[str]:
    return {noun + ending for noun in nouns.split() for ending in endings.split()}


_USERS = (
    "user customer cust reviewer member respondent participant rater visitor shopper buyer client "
    "reader student listener person utilisateur usuario cliente kunde kunden benutzer nutzer"
)
_ITEMS = (
    "item product prod movie film book article paper document doc song track game anime recipe "
    "business restaurant course video joke produit producto produkt artikel"
)
VARIANTS = _ids("sku variant") | _names("variantsku lineitemsku productsku itemsku")
PRODUCT_NAMES = _names("productname producttitle itemname itemtitle lineitemname")
_TITLES = PRODUCT_NAMES | _names(
    "title movietitle moviename filmtitle booktitle titel titre titulo"
)

# For each role, names that settle it, then names that serve when there is none of those.
ROLES: dict[str, tuple[set[str], ...]] = {
    "user": (
        _ids(_USERS) | _names("uid userpseudoid"),
        _ids("account profile subject player")
        | _suffixed(_USERS, "email")
        | _names("username email emailaddress billingemail emailbilling"),
        _suffixed(_USERS, "name") - {"username"},  # two people can share one
        _ids("session") | _names("responseid"),
    ),
    "item": (
        _ids(_ITEMS)
        | VARIANTS
        | _names("iid asin parentasin isbn isbn10 isbn13 stockcode ean upc gtin"),
        _ids("artist album content page post listing place hotel")
        | _names("imdbid doi appid handle producthandle producturl"),
        _TITLES | _names("url"),
    ),
    "rating": (
        _names(
            "rating ratings score stars star overall starrating userrating bookrating movierating "
            "reviewscore reviewrating ratingvalue bewertung valoracion"
        ),
    ),
    "count": (
        _names(
            "count counts cnt n quantity qty units plays playcount listens listencount clicks "
            "clickcount views viewcount pageviews visits purchases purchasecount orders downloads "
            "frequency freq interactions lineitemquantity quantityordered clicked purchased bought "
            "viewed menge anzahl"
        ),
    ),
    "amount": (_names("value eventvalue weight label strength preference feedback relevance"),),
    "mode": (_names("mode searchmode context"),),
    "time": (
        _names("timestamp ts unixreviewtime unixtime datetime eventtime eventtimestamp ratedat"),
        _names(
            "time date created createdat orderdate invoicedate purchasedate reviewdate reviewtime "
            "ratingdate eventdate recordeddate completiontime datum zeitstempel fecha"
        ),
    ),
    "event": (
        _names(
            "event eventtype eventname action actiontype behavior behaviour behaviortype "
            "interaction interactiontype activity transactiontype"
        ),
        _names("type"),
    ),
    "status": (_names("status orderstatus financialstatus"),),
    "id": (_names("id"),),
    "title": (_TITLES, _names("name label")),
    "text": (
        _names("text abstract description productdescription itemdescription beschreibung"),
        _names("summary overview synopsis plot body bodyhtml"),
    ),
    "category": (
        _names(
            "categories category genres genre class categoryname productcategory itemcategory "
            "kategorie kategorien categorie categoria"
        ),
        _names("producttype department topic topics subject subjects maincategory categoryid"),
        _names("tags tag keywords type collection section"),
    ),
}
_ROLE_BY_KEY = {k: role for role, tiers in reversed(ROLES.items()) for t in tiers for k in t}
# One of these words is enough, when no column has a listed name: "Your rating (1-5)".
_TELLING_WORDS = {
    "rating": _names("rating stars score"),
    "count": _names("count quantity qty plays clicks views purchases"),
    "time": _names("timestamp date time at"),
    "title": _names("title"),
    "text": _names("description abstract"),
    "category": _names("category categories genre genres"),
}
_OTHER_SUBJECT = {
    "rating": _names("avg average mean count num number total date time id predicted age content"),
    "count": _names("stock rating review"),
    "time": _names("birth release signup registration spent watch dwell on zone"),
}
_LINK_WORDS = _names("url link permalink href uri weburl")
_MEDIA_WORDS = _names("image images img photo picture thumbnail thumb poster cover icon logo")
_FACTS = _names(
    "id price cost total revenue discount tax shipping age gender sex year month day hour week "
    "weekday zip postcode order invoice position index unnamed row line"
)
KINDS = {
    **dict.fromkeys(_names("save play download"), Kind.UNSTATED),
    **dict.fromkeys(_names("view pv click"), Kind.VIEW),
    **dict.fromkeys(_names("cart addtocart"), Kind.CART),
    **dict.fromkeys(_names("buy purchase transaction"), Kind.PURCHASE),
}
EVENTS = set(KINDS)
UNDONE = re.compile(
    r"return|returns|returned|refund\w*|cancel\w*|void\w*|failed|remove\w*|delete\w*|"
    r"dislike\w*|unlike\w*|unsave\w*|skip|skipped|hide|down|downvote|impressions?"
)
GROUPS = _ids("order") | _names("name handle")  # Shopify's Name is the order's
TOTALS = _names("total totals grandtotal sum average avg mean")


@lru_cache(maxsize=1024)
def words(name: str) -> tuple[str, ...]:
    """The words of `userId`, `User-ID` or `user_id:token`, in lower case with no accents."""
    plain = unicodedata.normalize("NFKD", RECBOLE_TYPE.sub("", name[:200].strip()))
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("[\u0300-\u036f]", "", plain))
    return tuple(re.findall(r"[^\W_]+", plain.casefold()))


def key(name: str) -> str:
    return "".join(words(name))


def rank(name: str, role: str) -> int | None:
    """How well a name suits a role: 0 is best, and None is not at all."""
    for place, known in enumerate(ROLES[role]):
        if key(name) in known:
            return place
    said = set(words(name))
    if said & _TELLING_WORDS.get(role, set()) and not said & _OTHER_SUBJECT.get(role, set()):
        return len(ROLES[role])
    return None


def role_of(name: str) -> str | None:
    """The first role that lists this name."""
    return _ROLE_BY_KEY.get(key(name))


def is_id(name: str) -> bool:
    return role_of(name) in ("user", "item") or words(name)[-1:] == ("id",)


def link_rank(name: str) -> int | None:
    """How well a name suits the address of an item's own page: `url` beats `IMDb URL`."""
    said = set(words(name))
    if not said & _LINK_WORDS or said & _MEDIA_WORDS:
        return None
    return len(said - _LINK_WORDS - _names(_ITEMS) - _names("page web"))


def is_fact(name: str) -> bool:
    """Whether a column of numbers is plainly no opinion: a price, an age, a row number."""
    return not key(name) or bool(set(words(name)) & _FACTS)
