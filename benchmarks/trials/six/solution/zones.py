import re


def _checked(postcode):
    if not re.fullmatch("[0-9]{5}", postcode):
        raise ValueError(postcode)
    return postcode


def zone(origin, destination):
    if _checked(origin)[:3] == _checked(destination)[:3]:
        return 1
    return 2 if origin[0] == destination[0] else 3


def is_remote(postcode):
    return not "01000" <= _checked(postcode) < "99000"
