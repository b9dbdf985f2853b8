"""``curvewright [FILE...]`` opens the window, and anything else is the command line's."""

import gc
import sys

from curvewright.cli import COMMANDS


def main(arguments: list[str] | None = None) -> int:
    if getattr(sys, "frozen", False):
        # A batch's worker is this same program, started again.
        import multiprocessing

        multiprocessing.freeze_support()
    is_whole_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-")):
        from curvewright.cli.main import main as run_command

        if not is_whole_process:
            return run_command(arguments)
        # Most of a small fit's time goes to imports, which leave nothing to collect, even at exit.
        gc.set_threshold(100_000)
        status = run_command(arguments)
        gc.freeze()
        return status

    gc.disable()  # The window collects for itself, and its imports leave nothing to collect.
    from curvewright.gui.system_libraries import obstacle

    if message := obstacle():
        print(message, file=sys.stderr)
        return 2
    from curvewright.gui import app

    return app.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
