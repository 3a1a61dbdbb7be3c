"""Windows's rules for files and paths, emulated on Linux. Nothing here shows that Windows itself was run."""

import errno
import os
from contextlib import suppress
from pathlib import Path


def _open_files():
    found = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found.add(descriptor.readlink())
    return found


def emulate_windows(monkeypatch):
    import fcntl

    real = {name: getattr(os, name) for name in ("fsync", "open", "rename", "replace", "unlink")}

    def refuse_open(*paths):
        if busy := _open_files() & {Path(path).absolute() for path in paths}:
            raise PermissionError(errno.EACCES, "The file is in use", str(busy.pop()))

    def fsync(descriptor):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        real["fsync"](descriptor)

    def open_(path, *arguments, **options):
        # `shutil.rmtree` opens folders only because it found itself on Linux.
        if "dir_fd" not in options and Path(path).is_dir() and arguments == (os.O_RDONLY,):
            raise PermissionError(errno.EACCES, "A folder cannot be opened", str(path))
        return real["open"](path, *arguments, **options)

    def replace(source, target):
        refuse_open(source, target)
        real["replace"](source, target)

    def rename(source, target):
        if Path(target).exists():
            raise FileExistsError(errno.EEXIST, "The file exists", str(target))
        replace(source, target)

    def unlink(path, **options):
        refuse_open(path)
        real["unlink"](path, **options)

    for name, function in zip(real, (fsync, open_, rename, replace, unlink), strict=True):
        monkeypatch.setattr(os, name, function)
    monkeypatch.setattr("sciread.platform.shell.WINDOWS", True)
    # Every file is on a share whose server is its first folder, as \\tmp\x is file://tmp/x.
    as_uri = Path.as_uri
    monkeypatch.setattr(Path, "as_uri", lambda path: as_uri(path).replace("file:///", "file://"))
