"""Made-up names, addresses and opt-outs. The towns are invented and e-mail goes to example.com."""

import numpy as np
import pandas as pd

from clv_tasks.config.inputs import ADDRESS

_FIRST_NAMES = """Ada Amir Ana Ben Carla Chen Dara Eli Emma Femi Grace Hana Ivan José June Kai Lena
    Luis Maya Nils Noor Omar Priya Renée Rosa Sam Tess Theo Uma Wren Yuki Zoe"""
_LAST_NAMES = """Abbott Baker Castillo Dang Ellis Fischer Gupta Haddad Ito Jensen Kim Larsen Moreau
    Müller Nakamura Novak O'Neill Okafor Patel Quinn Rossi Silva Tran Usman Vega Walsh Young"""
_STREETS = """Alder Aspen Beacon Birch Bramble Cedar Chapel Clover Copper Dove Elm Fern Foundry
    Garnet Harbor Hazel Heron Ivy Juniper Kestrel Lantern Larch Linden Maple Meadow Mill Oak Orchard
    Pebble Plover Quarry Quince Rowan Sorrel Spruce Tansy Thistle Walnut Willow Yarrow"""
_STREET_TYPES = {"St": "Street", "Ave": "Avenue", "Rd": "Road", "Ln": "Lane", "Dr": "Drive"}
_TOWN_STEMS = "Quill Thimble Wicker Parsnip Tinsel Bobbin Marzi Fable"
_TOWN_ENDINGS = "wick mere combe thorpe holme"
_POSTAL_PREFIXES = {"MA": "012", "NY": "128", "GA": "304", "OH": "437", "TX": "768", "OR": "978"}
_HOUSE_NUMBERS = 9_999
_SHARING_A_HOME = 0.04
_WITHOUT_A_STREET = 0.005
_OPTED_OUT = 0.02
_TEXT = "string[pyarrow]"


def draw_contacts(customers: int, rng: np.random.Generator) -> pd.DataFrame:
    """Some customers share a home with another, and spell its address differently."""
    number = pd.Series(np.arange(1, customers + 1)).astype(_TEXT)
    is_lodger = rng.random(customers) < _SHARING_A_HOME
    home = np.where(is_lodger, rng.integers(customers, size=customers), np.arange(customers))
    first_names, last_names = _FIRST_NAMES.split(), _LAST_NAMES.split()
    names = pd.DataFrame(
        {
            "customer_id": "C" + number.str.pad(7, fillchar="0"),
            "first_name": _pick(first_names, rng.integers(len(first_names), size=customers)),
            "last_name": _pick(last_names, rng.integers(len(last_names), size=customers)[home]),
            "email": "shopper" + number + "@example.com",
        }
    )
    return names.join(_addresses(home, is_lodger, rng))


def draw_opt_outs(contacts: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each is known by only one of an id, an e-mail and an address, as on real lists."""
    chosen = contacts[(rng.random(len(contacts)) < _OPTED_OUT) & contacts["address1"].notna()]
    return pd.concat(
        [
            chosen[["customer_id"]].iloc[0::3].assign(reason="asked by phone"),
            chosen[["email"]].iloc[1::3].assign(reason="asked online"),
            chosen[list(ADDRESS)].iloc[2::3].assign(reason="returned mail"),
        ]
    )[["customer_id", "email", *ADDRESS, "reason"]]


def _addresses(home: np.ndarray, spelt_out: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    streets = _STREETS.split()
    towns = [stem + ending for stem in _TOWN_STEMS.split() for ending in _TOWN_ENDINGS.split()]
    regions = np.resize(list(_POSTAL_PREFIXES), len(towns)).tolist()
    codes = [f"{_POSTAL_PREFIXES[region]}{town:02}" for town, region in enumerate(regions)]
    shape = (_HOUSE_NUMBERS, len(streets), len(_STREET_TYPES), len(towns))
    plots = rng.choice(np.prod(shape), len(home), replace=False)
    house, street, kind, town = np.unravel_index(plots[home], shape)

    kinds = _pick([*_STREET_TYPES, *_STREET_TYPES.values()], kind + len(_STREET_TYPES) * spelt_out)
    line = pd.Series(house + 1).astype(_TEXT) + " " + _pick(streets, street) + " " + kinds
    flat = pd.Series(rng.integers(1, 60, len(home))[home])
    return pd.DataFrame(
        {
            "address1": line.mask(rng.random(len(home)) < _WITHOUT_A_STREET),
            "address2": (_pick(["Apt ", "#"], spelt_out.astype(int)) + flat.astype(_TEXT)).where(
                flat < 10
            ),
            "city": _pick(towns, town),
            "region": _pick(regions, town),
            "postal_code": _pick(codes, town),
            "country": "US",
        }
    )


def _pick(words: list[str], positions: np.ndarray) -> pd.Series:
    return pd.Series(pd.array(words, dtype=_TEXT).take(positions))
