"""A script for root: run a command as `nobody`, still able to enter root's private folders.

Postgres refuses to run as root, yet its programs and data may lie under a folder such as /root,
whose permissions are not ours to change. So the command keeps one Linux capability. That also bars
other processes of `nobody` from tracing it or reaching its files through /proc.
"""

import ctypes
import os
import pwd
import sys

PR_CAPBSET_READ, PR_SET_SECUREBITS, PR_SET_NO_NEW_PRIVS, PR_CAP_AMBIENT = 23, 28, 38, 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 4
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1, 2
CAPABILITY_VERSION = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, first: int, second: int = 0) -> int:
    return checked(libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def become_nobody() -> None:
    if sys.platform != "linux":
        raise OSError("that needs Linux")
    # Docker withholds the narrower capability by default.
    capability = CAP_DAC_READ_SEARCH if prctl(PR_CAPBSET_READ, CAP_DAC_READ_SEARCH) else CAP_DAC_OVERRIDE
    # Without this bit, both setuid() and access() would drop the capability.
    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP)
    nobody = pwd.getpwnam("nobody")
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
    effective = permitted = inheritable = 1 << capability
    checked(libc.capset(header, (ctypes.c_uint32 * 6)(effective, permitted, inheritable)))
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability)
    prctl(PR_SET_NO_NEW_PRIVS, 1)


if __name__ == "__main__":
    try:
        become_nobody()
    except OSError as error:
        sys.exit(f"cannot switch from root to nobody ({error}): run Factbus as an ordinary user")
    os.execv(sys.argv[1], sys.argv[1:])
