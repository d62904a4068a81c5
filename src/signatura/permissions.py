"""Checks whether anyone but this user could have put a file in a folder."""

import os
import stat
import sys


def is_own(status: os.stat_result) -> bool:
    """Whether this user owns the file. Always true on Windows, where Python cannot tell."""
    return sys.platform == "win32" or status.st_uid == os.geteuid()


def others_can_write(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return False
    mode = status.st_mode & 0o777
    # Systems that give each user a group of their own make every folder so.
    if mode == 0o775 and _is_own_group(status.st_gid):
        return False
    return bool(mode & (stat.S_IWGRP | stat.S_IWOTH))


def _is_own_group(number: int) -> bool:
    if sys.platform == "win32":
        return False
    import grp
    import pwd

    try:
        user, group = pwd.getpwuid(os.geteuid()).pw_name, grp.getgrgid(number)
    except KeyError:
        return False
    return group.gr_name == user and set(group.gr_mem) <= {user}
