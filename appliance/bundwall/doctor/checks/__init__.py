"""One file for each concern. A check only looks: it never mends, and leaves nothing behind."""
