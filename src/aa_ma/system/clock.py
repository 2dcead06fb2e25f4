from datetime import datetime


def now() -> datetime:
    return datetime.now().astimezone()


def today() -> str:
    return now().date().isoformat()


def timestamp() -> str:
    return now().isoformat(timespec="seconds")


def parse_time(text: str) -> datetime | None:
    """Any of the timestamp shapes that logs hold. One with no zone is local time."""
    try:
        return datetime.fromisoformat(text.strip().replace(" UTC", "Z")).astimezone()
    except (ValueError, OverflowError, OSError):
        return None
