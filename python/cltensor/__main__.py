"""`python -m cltensor` is the cltensor tool: the package's own if it has one, or else the installed one."""

import os
import signal
import sys

from ._search import BUNDLE

tool = os.path.join(BUNDLE, "cltensor") if os.path.isdir(BUNDLE) else "cltensor"

# Python ignores these signals, and the tool would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
try:
    os.execvp(tool, [tool, *sys.argv[1:]])
except OSError as error:
    sys.exit(
        f"cannot run {tool}: {error.strerror}. "
        "`make install` puts the tool beside the C library, in PREFIX/bin."
    )
