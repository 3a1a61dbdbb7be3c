"""`python -m sciread`, which is how sciread starts its own child processes."""

from sciread.cli import main

if __name__ == "__main__":
    main()
