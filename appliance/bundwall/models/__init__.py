"""The models on disk: which ones a release pins, how they are installed, and how they are checked."""
