from parcel.zones import is_remote


def fees(destination, longest_side, value):
    found = {
        "remote": 475 * is_remote(destination),
        "oversize": 900 * (longest_side > 120),
        "insurance": max(150, -((10000 - value) // 100)) * (value > 10000),
    }
    return {name: fee for name, fee in found.items() if fee}
