"""The general loop: generate, critique, improve."""
