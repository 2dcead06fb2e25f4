"""Runs aa-ma in a fork of a warm interpreter, which saves starting Python for each call.

The server is a process of its own that imports aa-ma and never runs it. So a call inherits nothing
from pytest or from an earlier call: only its arguments, folder, environment and three pipes.
"""

import atexit
import gc
import os
import pickle
import pkgutil
import re
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

_starting = threading.Lock()


def _read_at_startup(env):
    """The variables that Python reads once, so that a fork cannot follow a change in them."""
    names = re.compile(r"PYTHON|LC_|LANG|LOCPATH|LD_|DYLD_")
    return {name: value for name, value in env.items() if names.match(name)}


# Users have neither, and without the second every real process would compile its imports.
for _name in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(_name, None)
_STARTUP = _read_at_startup(os.environ)
_PATH = os.environ.get("PATH", os.defpath)


def can_run(env):
    has_git = shutil.which("git", path=env.get("PATH"))  # GitPython looks for it on import
    return hasattr(os, "fork") and has_git and _read_at_startup(env) == _STARTUP


def run(args, *, cwd, env, input, timeout, prepare=None):
    """Like `subprocess.run`. The child first calls `prepare`, which pickle must be able to send."""
    with _starting:
        server = _server()
    with ExitStack() as stack:
        channel, their_channel = map(stack.enter_context, socket.socketpair())
        their_in, stdin = _pipe(stack)
        stdout, their_out = _pipe(stack)
        stderr, their_err = _pipe(stack)
        theirs = (their_in, their_out, their_err, their_channel)
        socket.send_fds(server, [b"."], [end.fileno() for end in theirs])
        for end in theirs:
            end.close()
        channel.settimeout(timeout)
        replies = stack.enter_context(channel.makefile("rb"))
        pid = int(replies.readline())
        try:
            channel.sendall(pickle.dumps((args, str(cwd), env, prepare)))
            printed = _communicate(stdin, input.encode(), (stdout, stderr), timeout)
            code = int(replies.readline())
        except BaseException:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            raise
    texts = (re.sub(r"\r\n?", "\n", data.decode()) for data in printed)
    return subprocess.CompletedProcess(args, code, *texts)


@cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            cwd=Path(__file__).parent.parent,
            env={**_STARTUP, "PATH": _PATH, "HOME": os.devnull},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)  # which comes first, and ends the server
    return ours


def _pipe(stack):
    ends = zip(os.pipe(), ("rb", "wb"), strict=True)
    return [stack.enter_context(os.fdopen(end, mode, buffering=0)) for end, mode in ends]


def _communicate(stdin, data, outputs, timeout):
    """Feed one pipe and drain the others, until all are closed."""
    deadline = time.monotonic() + timeout
    printed = {pipe: bytearray() for pipe in outputs}
    os.set_blocking(stdin.fileno(), False)
    with selectors.DefaultSelector() as waiting:
        waiting.register(stdin, selectors.EVENT_WRITE)
        for pipe in outputs:
            waiting.register(pipe, selectors.EVENT_READ)
        while waiting.get_map():
            if time.monotonic() > deadline:
                raise TimeoutError(f"aa-ma has not ended after {timeout} s")
            for key, _ in waiting.select(deadline - time.monotonic()):
                pipe = key.fileobj
                if pipe is stdin:
                    try:
                        more = data = data[pipe.write(data) or 0 :]
                    except BrokenPipeError:
                        more = b""
                else:
                    printed[pipe] += (more := pipe.read(1 << 16))
                if not more:
                    waiting.unregister(pipe)
                    pipe.close()
    return printed.values()


def _preload():
    """Import each module of aa-ma, and each library that one of its functions imports late."""
    package = import_module("aa_ma")
    names = [module.name for module in pkgutil.walk_packages(package.__path__, "aa_ma.")]
    for path in Path(package.__file__).parent.rglob("*.py"):
        names += re.findall(
            r"(?m)^ +(?:from|import) ([\w.]+)(?: import |$)", path.read_text("utf-8")
        )
    for name in names:
        if not name.endswith("__main__"):
            with suppress(Exception):  # the call that needs it will report it
                import_module(name)
    gc.freeze()  # or a collection in the child would copy every page


def _serve(requests):
    """Fork for each request, and answer with the child's id and later its exit code."""
    channels = {}

    def reply(channel, number):
        with suppress(BrokenPipeError):
            os.write(channel, b"%d\n" % number)

    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    waiting = selectors.SelectSelector()
    for source in (requests, woken):
        waiting.register(source, selectors.EVENT_READ)
    while True:
        if waiting.select()[0][0].fileobj is woken:
            woken.recv(4096)
            while channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                reply(channel := channels.pop(ended[0]), os.waitstatus_to_exitcode(ended[1]))
                os.close(channel)
            continue
        message, fds, _, _ = socket.recv_fds(requests, 1, 4)
        if not message:
            return
        *streams, channel = fds
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for fd in (requests.detach(), woken.detach(), waker.detach(), *channels.values()):
                os.close(fd)
            _be_the_call(streams, channel)
        channels[pid] = channel
        reply(channel, pid)
        for fd in streams:
            os.close(fd)


def _be_the_call(streams, channel):
    """What Python does around `main`, less tearing down the modules. Never returns."""
    code = 1
    try:
        for number, fd in enumerate(streams):
            os.dup2(fd, number)
            os.close(fd)
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            old = getattr(sys, name)
            coding = {"encoding": old.encoding, "errors": old.errors, "newline": "\n"}
            new = os.fdopen(number, old.mode, 1 if number == 2 else -1, closefd=False, **coding)
            setattr(sys, name, new)
            setattr(sys, f"__{name}__", new)
        with open(channel, "rb") as request:
            sys.argv[1:], cwd, env, prepare = pickle.load(request)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        sys.dont_write_bytecode = True  # a fault would count these writes
        if prepare:
            prepare()
        sys.exit(import_module("aa_ma.cli.main").main())
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            code = stop.code or 0
        else:
            print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            threading._shutdown()
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)


if __name__ == "__main__":
    _preload()
    with suppress(KeyboardInterrupt):
        _serve(socket.socket(fileno=int(sys.argv[1])))
