"""The sample shop's rows. The same seed always gives the same shop."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import product

from recall.core.queries import Row

FIRST_DAY = datetime(2025, 7, 1)
LAST_DAY = datetime(2026, 12, 20)

_SEED = 7
_CUSTOMERS = 160
_ORDERS = 1500
_BULK_ORDERS = frozenset({210, 640, 1105, 1290, 1420})

_TENANTS = ("Harbor Goods", "Summit Supply")
_FIRST_NAMES = "Ada Ben Cleo Dev Elena Farid Grace Hugo Ines Jonas Kira Liam Mei Noor Omar Priya Rosa Sven Tara Yuki"
_LAST_NAMES = "Abbot Brook Castro Dunn Eriksen Fontaine Gupta Hale Ito Jansen Kowalski Lund Moreau Novak Okafor Park"
_PLACES = (
    ("Austin", "United States"),
    ("Boston", "United States"),
    ("Seattle", "United States"),
    ("Toronto", "Canada"),
    ("London", "United Kingdom"),
    ("Leeds", "United Kingdom"),
    ("Berlin", "Germany"),
    ("Lyon", "France"),
    ("Recife", "Brazil"),
    ("Osaka", "Japan"),
)
_CATALOG: Mapping[str, Mapping[str, str]] = {
    "Electronics": {
        "Wireless Earbuds": "79.00",
        "Mechanical Keyboard": "119.00",
        "Webcam": "59.50",
        "Power Bank": "34.90",
    },
    "Kitchen": {"Chef Knife": "64.00", "Cast Iron Pan": "42.50", "Coffee Grinder": "55.00", "Tea Kettle": "29.90"},
    "Outdoors": {"Trail Backpack": "89.00", "Camping Stove": "47.25", "Headlamp": "24.00", "Water Bottle": "16.50"},
    "Stationery": {
        "Dotted Notebook": "12.00",
        "Fountain Pen": "38.00",
        "Desk Planner": "18.75",
        "Sketch Pencils": "9.50",
    },
    "Clothing": {"Rain Jacket": "98.00", "Wool Socks": "14.00", "Canvas Cap": "21.00", "Fleece Hoodie": "56.00"},
}
_NEXT_STATUS: Mapping[str, Mapping[str, float]] = {
    "placed": {"paid": 0.92, "cancelled": 0.08},
    "paid": {"shipped": 0.96, "cancelled": 0.04},
    "shipped": {"delivered": 0.99, "cancelled": 0.01},
}


def shop_rows() -> Mapping[str, list[Row]]:
    """Each table's rows, parents before children."""
    chance = random.Random(_SEED)
    rows: dict[str, list[Row]] = defaultdict(list)
    rows["tenants"] = list(enumerate(_TENANTS, 1))
    rows["categories"] = list(enumerate(_CATALOG, 1))
    goods = [(n, name, Decimal(price)) for n, names in enumerate(_CATALOG.values(), 1) for name, price in names.items()]
    rows["products"] = [(number, *good) for number, good in enumerate(goods, 1)]
    rows["customers"] = list(_customers(chance))
    rows["orders"] = []

    # Raising to a power below 1 puts more orders late in the period, so the shop grows.
    moments = sorted(_between(FIRST_DAY, LAST_DAY, chance.random() ** 0.8) for _ in range(_ORDERS))
    for order, placed_at in enumerate(moments, 1):
        known = [customer for customer in rows["customers"] if customer[-1] <= placed_at]
        customer, tenant = known[int(chance.random() ** 1.5 * len(known))][:2]
        total = Decimal(0)
        for item, quantity, price in _basket(chance, rows["products"], is_bulk=order in _BULK_ORDERS):
            rows["order_items"].append((len(rows["order_items"]) + 1, tenant, order, item, quantity, price))
            total += quantity * price
        history = list(_history(chance, placed_at))
        for change in history:
            rows["order_status_history"].append((len(rows["order_status_history"]) + 1, tenant, order, *change))
        rows["orders"].append((order, tenant, customer, history[-1][1], total, placed_at))
    return rows


def _between(start: datetime, end: datetime, share: float) -> datetime:
    return (start + (end - start) * share).replace(microsecond=0)


def _customers(chance: random.Random) -> Iterator[Row]:
    names = chance.sample(list(product(_FIRST_NAMES.split(), _LAST_NAMES.split())), _CUSTOMERS)
    for number, (first, last) in enumerate(names, 1):
        # example.com and 555-01xx are reserved for fiction.
        email = f"{first}.{last}@example.com".lower()
        phone = f"+1-{202 if number < 100 else 303}-555-01{number % 100:02}" if chance.random() < 0.9 else None
        joined_at = _between(FIRST_DAY - timedelta(days=180), LAST_DAY - timedelta(days=90), number / _CUSTOMERS)
        tenant = 1 if chance.random() < 0.6 else 2
        yield number, tenant, f"{first} {last}", email, phone, *chance.choice(_PLACES), joined_at


def _basket(chance: random.Random, products: Sequence[Row], *, is_bulk: bool) -> Iterator[tuple[int, int, Decimal]]:
    for item, _, _, price in chance.sample(products, chance.choice((1, 1, 2, 2, 3))):
        yield item, chance.randint(30, 60) if is_bulk else chance.choice((1, 1, 1, 2)), price


def _history(chance: random.Random, moment: datetime) -> Iterator[tuple[str | None, str, datetime]]:
    previous, status = None, "placed"
    while moment <= LAST_DAY:
        yield previous, status, moment
        if status not in _NEXT_STATUS:
            return
        options = _NEXT_STATUS[status]
        previous, status = status, chance.choices(list(options), list(options.values()))[0]
        moment += timedelta(hours=chance.randint(2, 96))
