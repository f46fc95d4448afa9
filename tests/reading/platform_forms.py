"""One generated shop, written as each platform exports it: (log, catalogue)."""

import datetime
import json
from typing import NamedTuple

import numpy as np

from recpilot.data.exporting import csv_text

PRODUCTS = range(100, 130)  # those below 110 come in sizes


class Line(NamedTuple):
    order: int
    user: str
    time: int
    cancelled: bool
    product: int
    size: str
    quantity: int
    price: float

    @property
    def sku(self):
        return sku(self.product, self.size)

    def written(self, hours=0, form="%Y-%m-%d %H:%M:%S"):
        zone = datetime.timezone(datetime.timedelta(hours=hours))
        return datetime.datetime.fromtimestamp(self.time, zone).strftime(form)


def sizes(product):
    return ("M", "L") if product < 110 else ("",)


def sku(product, size):
    return f"{product}-{size}" if size else str(product)


def name(product, size=""):
    return f"Thing, No. {product}" + (size and f" - {size}")


def group(product):
    return f"Shelf {product % 3}"


def generate(seed, count):
    """Orders, each a list of lines. Products that differ by 1 go together."""
    rng = np.random.default_rng(seed)
    orders = []
    for n in range(count):
        first = rng.choice(PRODUCTS[::2])
        products = sorted({first, first + 1, rng.choice(PRODUCTS)}, key=lambda _: rng.random())
        head = 1001 + n, f"p{rng.integers(count // 3)}@example.com", 1_700_000_000 + 40_000 * n
        cancelled = n % 9 == 8
        orders.append(
            [
                Line(
                    *head,
                    cancelled,
                    int(p),
                    str(rng.choice(sizes(p))),
                    int(rng.integers(1, 4)),
                    p / 4,
                )
                for p in products
            ]
        )
    return orders


def table(rows):
    rows = list(rows)
    return csv_text(rows[0], ([row.get(key) for key in rows[0]] for row in rows))


def plain_catalog():
    return table({"item": p, "title": name(p), "category": group(p)} for p in PRODUCTS)


def shopify(orders):
    log = table(
        {
            "Name": f"#{line.order}",
            "Email": line.user,
            "Financial Status": None if place else "paid",
            "Accepts Marketing": None if place else "no",
            "Total": None if place else 99,
            "Created at": line.written(-5, "%Y-%m-%d %H:%M:%S %z"),
            "Lineitem quantity": line.quantity,
            "Lineitem name": name(line.product, line.size),
            "Lineitem price": line.price,
            "Lineitem sku": line.sku if line.product % 4 else None,
            "Cancelled at": line.written() if line.cancelled and not place else None,
            "Tags": "vip",
        }
        for order in orders
        for place, line in enumerate(order)
    )
    return log, table(
        {
            "Handle": p,
            "Title": None if place else name(p),
            "Type": None if place else group(p),
            "Option1 Value": size or "Default Title",
            "Variant SKU": sku(p, size) if p % 4 else None,
            "Variant Taxable": p % 2 == 0,
        }
        for p in PRODUCTS
        for place, size in enumerate(sizes(p))
    )


def woocommerce(orders):
    log = [
        {
            "id": order[0].order,
            "parent_id": 0,
            "status": "cancelled" if order[0].cancelled else "completed",
            "date_created": order[0].written(2, "%Y-%m-%dT%H:%M:%S"),
            "date_created_gmt": order[0].written(0, "%Y-%m-%dT%H:%M:%S"),
            "total": "99.00",
            "customer_id": 0,
            "billing": {"email": order[0].user},
            "line_items": [
                {
                    "id": 10 * line.order + place,
                    "name": name(line.product, line.size),
                    "product_id": line.product,
                    "variation_id": line.product * 10 + (line.size == "L") if line.size else 0,
                    "quantity": line.quantity,
                    "sku": line.sku,
                    "price": line.price,
                }
                for place, line in enumerate(order)
            ],
        }
        for order in orders
    ]
    rows = [(p, "simple", p, name(p), group(p), None) for p in PRODUCTS]
    rows += [
        (p * 10 + (size == "L"), "variation", sku(p, size), name(p, size), None, p)
        for p in PRODUCTS
        for size in filter(None, sizes(p))
    ]
    return json.dumps(log), csv_text(["ID", "Type", "SKU", "Name", "Categories", "Parent"], rows)


def magento(orders):
    rows = []
    for line in (line for order in orders for line in order):
        rows.append(
            {
                "item_id": len(rows) + 1,
                "order_id": line.order,
                "parent_item_id": "NULL",
                "created_at": line.written(),
                "customer_email": line.user,
                "product_id": line.product + 5000,
                "product_type": "configurable" if line.size else "simple",
                "weight": 1,
                "sku": line.sku,
                "name": name(line.product),
                "qty_canceled": f"{line.quantity * line.cancelled}.0000",
                "qty_ordered": f"{line.quantity}.0000",
                "qty_shipped": "0.0000",
                "price": line.price,
            }
        )
        if line.size:
            part = {"item_id": len(rows) + 1, "parent_item_id": len(rows), "price": 0}
            rows.append(rows[-1] | part | {"product_id": 9, "product_type": "simple"})
    items = [
        (p, name(p), group(p), "|".join(f"sku={sku(p, s)},size={s}" for s in sizes(p) if s))
        for p in PRODUCTS
    ]
    items += [(sku(p, s), name(p, s), None, None) for p in PRODUCTS for s in sizes(p) if s]
    return table(rows), csv_text(["sku", "name", "categories", "configurable_variations"], items)


def ga4(orders):
    records = []
    for order in orders:
        first = order[0]
        event = {
            "event_date": first.written(form="%Y%m%d"),
            "event_timestamp": str(first.time * 10**6),
            "event_params": [
                {"key": "page_title", "value": {"string_value": "Thanks"}},
                {"key": "ga_session_id", "value": {"int_value": str(first.time)}},
            ],
            "user_pseudo_id": first.user,
            "ecommerce": {"transaction_id": str(first.order)},
        }
        items = [
            {"item_id": str(line.product), "item_variant": line.size, "price": line.price}
            | {"quantity": str(line.quantity)}
            for line in order
        ]
        records += [
            event | {"event_name": n, "items": items} for n in ("view_item_list", "purchase")
        ]
        reloaded = {"event_timestamp": str((first.time + 9) * 10**6)}
        records.append(records[-1] | reloaded)
        records.append(
            event | {"event_name": "refund" if first.cancelled else "scroll", "items": []}
        )
    return "\n".join(map(json.dumps, records)), plain_catalog()


def _matomo_visits(orders):
    return [
        {
            "idVisit": order[0].order,
            "visitorId": order[0].user,
            "userId": None,
            "serverTimestamp": order[0].time + 60,
            "actionDetails": [
                {"type": "action", "url": "https://example.com/", "timestamp": order[0].time - 9},
                {
                    "type": "ecommerceOrder",
                    "orderId": str(order[0].order),
                    "items": len(order),
                    "timestamp": order[0].time,
                    "itemDetails": [
                        {
                            "itemSKU": str(line.product),
                            "price": line.price,
                            "quantity": line.quantity,
                        }
                        for line in order
                    ],
                },
            ],
        }
        for order in orders
        if not order[0].cancelled
    ]


def matomo(orders):
    return json.dumps(_matomo_visits(orders)), plain_catalog()


def matomo_csv(orders):
    def flat(value, path):
        if not isinstance(value, dict | list):
            return {"_".join(path): value}
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, part in parts for k, v in flat(part, [*path, str(key)]).items()}

    rows = [flat(visit, []) for visit in _matomo_visits(orders)]
    rows[0] = {key: None for row in rows for key in row} | rows[0]
    return table(rows).encode("utf-16"), plain_catalog()


def _sold(orders):
    for line in (line for order in orders for line in order if not line.cancelled):
        yield line.user, line.product, line.time, line.order, line.quantity, line.price


def amazon_personalize(orders):
    header = ["USER_ID", "ITEM_ID", "TIMESTAMP", "ORDER_ID", "QUANTITY", "PRICE", "EVENT_TYPE"]
    log = csv_text([*header, "EVENT_VALUE"], ((*row, "Purchase", row[-1]) for row in _sold(orders)))
    items = table({"ITEM_ID": p, "TITLE": name(p), "CATEGORY_L1": group(p)} for p in PRODUCTS)
    return log, items


def recbole(orders):
    header = "user_id:token item_id:token timestamp:float order_id:token quantity:float price:float"
    log = [header.split(), *_sold(orders)]
    items = [("item_id:token", "title:token_seq", "category:token")]
    items += [(p, name(p), group(p)) for p in PRODUCTS]
    return tuple("".join("\t".join(map(str, row)) + "\n" for row in rows) for rows in (log, items))


FORMS = [
    ("Shopify", shopify),
    ("WooCommerce", woocommerce),
    ("Magento", magento),
    ("GA4", ga4),
    ("Matomo", matomo),
    ("Matomo", matomo_csv),
    ("Amazon Personalize", amazon_personalize),
    ("RecBole", recbole),
]
