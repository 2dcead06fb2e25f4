from parcel import fees, rates, units, zones

_DISCOUNTS = {"plain": 0, "silver": 5, "gold": 12}


def quote(weight_text, sides, origin, destination, value=0, tier="plain"):
    if tier not in _DISCOUNTS:
        raise ValueError(tier)
    weight = units.billable(units.grams(weight_text), *sides)
    base = rates.base(weight, zones.zone(origin, destination))
    extra, discount = fees.fees(destination, max(sides), value), base * _DISCOUNTS[tier] // 100
    total = base + sum(extra.values()) - discount
    return {"base": base, "fees": extra, "discount": discount, "total": total}
