"""Has Windows end a process when ours ends, even one that is deep in native code."""

import sys
from functools import cache

_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0100 | 0x0001


def end_with_us(pid: int) -> None:
    """Does nothing on other systems. We stay outside the job, so a browser we open lives on."""
    if sys.platform == "win32":
        kernel, job = _job()
        if process := kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid):
            kernel.AssignProcessToJobObject(job, c_void_p(process))
            kernel.CloseHandle(c_void_p(process))


if sys.platform == "win32":  # Elsewhere the window starts without ctypes.
    import ctypes
    from ctypes import c_int64, c_size_t, c_uint32, c_void_p

    class _ExtendedLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero run together."""

        _fields_ = (
            ("time_limits", c_int64 * 2),
            ("flags", c_uint32),
            ("working_set", c_size_t * 2),
            ("process_limit", c_uint32),
            ("affinity", c_size_t),
            ("classes", c_uint32 * 2),
            ("io_counters", c_int64 * 6),
            ("memory", c_size_t * 4),
        )

    @cache
    def _job() -> tuple[ctypes.WinDLL, c_void_p]:
        """Its only handle is never closed by us, and so closes when this process ends."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = c_void_p
        job = c_void_p(kernel.CreateJobObjectW(None, None))
        limits = _ExtendedLimits(flags=_KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size)
        return kernel, job
