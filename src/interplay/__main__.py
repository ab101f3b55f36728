"""Run the command line as `python -m interplay`."""

from .cli import main

if __name__ == "__main__":
    main(prog_name="interplay")
