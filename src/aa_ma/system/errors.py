import errno


class AaMaError(Exception):
    """An expected refusal: what went wrong, and what to do about it."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\nFix: {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


def from_os_error(error: OSError) -> AaMaError:
    cause = error.strerror or str(error)
    if error.filename:
        cause = f"{error.filename}: {cause}"
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return AaMaError(cause, "make it writable (chmod u+w), or allow it in the sandbox settings")
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return AaMaError(cause, "free some disk space and repeat the call")
    return AaMaError(cause, "check the path and repeat the call")
