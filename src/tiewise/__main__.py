"""``python -m tiewise`` is the command line."""

from tiewise.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
