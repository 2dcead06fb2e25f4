"""The line that ties a commit to its task."""

from aa_ma.system.project import DEV

AD_HOC = "[ad-hoc]"


def signature(name: str) -> str:
    return f"[AA-MA Plan] {name} {DEV}/active/{name}"
