_RATES = {1: (400, 60), 2: (550, 90), 3: (800, 140)}


def base(billable_grams, zone):
    if zone not in _RATES or not 0 < billable_grams <= 30000:
        raise ValueError((billable_grams, zone))
    first, further = _RATES[zone]
    return first + further * ((billable_grams - 1) // 500)
