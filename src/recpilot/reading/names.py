"""The names that columns go by. Case, spaces and punctuation do not count."""

import re
import unicodedata
from functools import lru_cache

from recpilot.data.events import Kind

RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")
_AFFIXES = re.compile(
    rf"{RECBOLE_TYPE.pattern}|^(line_)?items\.(?=item_|product_|sku|price|quantity)"
)


def _ids(nouns: str) -> set[str]:
    endings = {"", *set_of("id ids no nr number nummer key code idx index uuid")}
    forms = {noun + ending for noun in nouns.split() for ending in endings}
    return forms | {form for noun in nouns.split() for form in ("id" + noun, noun + "s")}


def set_of(names: str) -> set[str]:
    return set(names.split())


def _suffixed(nouns: str, endings: str) -> set[str]:
    return {noun + ending for noun in nouns.split() for ending in endings.split()}


_USERS = (
    "user customer cust reviewer member respondent participant rater shopper buyer client reader "
    "student listener person household utilisateur usuario cliente kunde kunden benutzer nutzer"
)
_ITEMS = (
    "item product prod movie film book article paper document doc song track game anime recipe "
    "business restaurant course video joke produit producto produkt artikel"
)
_VARIANTS = _ids("sku variant") - {"variant"} | set_of(
    "variationid variantsku lineitemsku productsku itemsku productvariantid"
)
PRODUCT_NAMES = set_of("productname producttitle itemname itemtitle lineitemname artikelname")
_ORDERS = "order invoice transaction basket receipt purchase bill bestell rechnungs commande pedido"
QUANTITIES = set_of(
    "quantity qty units lineitemquantity quantityordered qtyordered orderedquantity orderqty "
    "orderquantity productqty menge anzahl quantite cantidad"
)
_TITLES = PRODUCT_NAMES | set_of(
    "title movietitle moviename filmtitle booktitle titel titre titulo"
)

# For each role, names that settle it, then names that serve when there is none of those.
ROLES: dict[str, tuple[set[str], ...]] = {
    "user": (
        _ids(_USERS) | set_of("uid"),
        _ids("visitor") | set_of("userpseudoid anonymousid fullvisitorid cookieid"),
        _ids("account profile subject player")
        | _suffixed(_USERS, "email")
        | set_of("username email emailaddress billingemail emailbilling"),
        _suffixed(_USERS, "name") - {"username"},  # two people can share one
        set_of("responseid"),
    ),
    "item": (
        _ids(_ITEMS)
        | _VARIANTS
        | {"variant"}
        | set_of("iid asin parentasin isbn isbn10 isbn13 stockcode ean upc gtin"),
        _ids("artist album content page post listing place hotel")
        | set_of("imdbid doi appid handle producthandle producturl"),
        _TITLES | set_of("url"),
    ),
    "variant": (_VARIANTS,),
    "parent": (
        set_of("parentasin parentsku parentproductid itemgroupid handle producthandle urlhandle"),
        set_of("parent parentid"),
    ),
    "order": (
        _suffixed(_ORDERS, "id uuid key") | set_of("idorder"),
        _suffixed(_ORDERS, "no nr number nummer code ref reference name")
        | set_of("order invoice transaction basket receipt"),
    ),
    "session": (
        _ids("session visit") - set_of("visits sessions")
        | set_of("usersession usersessionid gasessionid"),
    ),
    "step": (
        set_of(
            "step seq sequence sequencenumber hitnumber eventindex eventorder clickorder "
            "positioninsession addtocartorder"
        ),
    ),
    "price": (
        set_of(
            "unitprice priceperunit priceeach lineitemprice einzelpreis stuckpreis prixunitaire"
        ),
        set_of("price itemprice productprice saleprice sellingprice preis prix precio"),
    ),
    "total": (
        set_of("linetotal rowtotal itemtotal lineamount itemrevenue productrevenue salesvalue"),
        set_of("netsales sales revenue totalprice subtotal umsatz"),
        set_of("total totalamount amount ordertotal ordervalue betrag"),
    ),
    "rating": (
        set_of(
            "rating ratings score stars star overall starrating userrating bookrating movierating "
            "reviewscore reviewrating ratingvalue bewertung valoracion"
        ),
    ),
    "count": (
        QUANTITIES
        | set_of(
            "count counts cnt n plays playcount listens listencount clicks clickcount views "
            "viewcount pageviews visits purchases purchasecount orders downloads frequency freq "
            "interactions click clicked isclick isclicked purchased bought viewed"
        ),
    ),
    "amount": (
        set_of(
            "value eventvalue weight label strength preference feedback relevance like liked vote "
            "reward response converted"
        ),
    ),
    "mode": (set_of("mode searchmode context"),),
    "time": (
        set_of("timestamp ts unixreviewtime unixtime datetime eventtime eventtimestamp ratedat"),
        set_of(
            "time date created createdat orderdate invoicedate purchasedate reviewdate reviewtime "
            "ratingdate eventdate recordeddate completiontime datum zeitstempel fecha "
            "createdutc createdon datecreated orderedat orderedon purchasedat purchasedon "
            "bestelldatum"
        ),
    ),
    "event": (
        set_of(
            "event eventtype eventname action actiontype behavior behaviour behaviortype "
            "interaction interactiontype activity transactiontype"
        ),
        set_of("type"),
    ),
    "status": (set_of("status orderstatus financialstatus paymentstatus"),),
    "id": (set_of("id"),),
    "title": (_TITLES, set_of("name label")),
    # What a log calls its items.
    "label": (_TITLES, set_of("itemdescription productdescription description bezeichnung")),
    "attribute": (
        set_of(
            "brand brands brandname itembrand productbrand vendor manufacturer marke hersteller "
            "colour color author artist categoryid subcategory itemcategory2 department aisle"
        ),
    ),
    "text": (
        set_of("text abstract description productdescription itemdescription beschreibung"),
        set_of("summary overview synopsis plot body bodyhtml"),
    ),
    "category": (
        set_of(
            "categories category genres genre class categoryname productcategory itemcategory "
            "categorycode kategorie kategorien categorie categoria"
        ),
        set_of("producttype department topic topics subject subjects maincategory categoryid"),
        set_of("tags tag keywords type collection section"),
    ),
}
_ROLE_BY_KEY = {k: role for role, tiers in reversed(ROLES.items()) for t in tiers for k in t}
# One of these words is enough, when no column has a listed name: "Your rating (1-5)".
_TELLING_WORDS = {
    "rating": set_of("rating stars score"),
    "count": set_of("count quantity qty plays clicks views purchases"),
    "time": set_of("timestamp date time at utc"),
    "price": set_of("price"),
    "title": set_of("title"),
    "text": set_of("description abstract"),
    "category": set_of("category categories genre genres"),
}
_OTHER_SUBJECT = {
    "rating": set_of("avg average mean count num number total date time id predicted age content"),
    "count": set_of("stock rating review returned refunded cancelled canceled"),
    "price": set_of("total compare list original regular cost shipping range band tier id line"),
    "time": set_of(
        "birth release signup registration spent watch dwell on zone ship shipped shipping "
        "delivery delivered due cancel cancelled canceled refund refunded return returned deleted"
    ),
}
_LINK_WORDS = set_of("url link permalink href uri weburl")
_MEDIA_WORDS = set_of("image images img photo picture thumbnail thumb poster cover icon logo")
_FACTS = set_of(
    "id price cost total revenue discount tax shipping age gender sex year month day hour week "
    "weekday zip postcode city country order invoice position index unnamed row line"
)
_KINDS = {
    Kind.CART: set_of(
        "cart addtocart addcart carted basket addtobasket addtobag productadded checkout "
        "begincheckout addpaymentinfo addshippinginfo"
    ),
    Kind.PURCHASE: set_of(
        "buy bought purchase purchased order ordered transaction sale conversion ordercompleted "
        "checkoutcompleted"
    ),
    Kind.VIEW: set_of(
        "view viewed pv click clicked clickout detail pageview viewitem selectitem productview"
    ),
    Kind.RATING: set_of("rating rate rated review"),
}
EVENTS = set().union(*_KINDS.values(), set_of("save play download watch"))
# The shop showed it, and the person did nothing.
SHOWN = re.compile(
    r"\w*impressions?|shown|displayed|exposure|view\w*list|\w+listviewed|viewpromotion"
)
RETURNED = re.compile(
    r"return(s|ed)?|refund(s|ed)?|cancel(l?ed|l?ation)?|void(ed)?|chargeback|storniert"
)
UNDONE = re.compile(
    rf"{RETURNED.pattern}|failed|declined|rejected|expired|fraud|trash|draft|remove\w*|delete\w*|"
    r"dislike\w*|unlike\w*|unsave\w*|skip|skipped|hide|down|downvote|"
    r"dismiss\w*|reject|ignored?|block|blocked|unfollow\w*|unfavou?rite\w*|spam"
)
TOTALS = set_of("total totals grandtotal sum average avg mean")


@lru_cache(maxsize=1024)
def words(name: str) -> tuple[str, ...]:
    """The words of `userId`, `User-ID` or `user_id:token`, in lower case with no accents."""
    plain = unicodedata.normalize("NFKD", _AFFIXES.sub("", name[:200].strip()))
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
    return len(said - _LINK_WORDS - set_of(_ITEMS) - set_of("page web"))


def is_fact(name: str) -> bool:
    """Whether a column of numbers is plainly no opinion: a price, an age, a row number."""
    return not key(name) or bool(set(words(name)) & _FACTS)


def kind(event: str) -> Kind:
    """By the whole name, or else by a word of it."""
    for said in ({key(event)}, set(words(event))):
        for found, known in _KINDS.items():
            if said & known:
                return found
    return Kind.UNSTATED


def shows_no_interest(event: str) -> bool:
    said = words(event)
    if SHOWN.fullmatch(key(event)) or key(event) in ("notinterested", "notliked", "swipeleft"):
        return True
    return any(map(UNDONE.fullmatch, said)) and not {"partially", "not", "no"} & set(said)
