"""The program that runs inside the sandbox. It is copied there, so it imports nothing of ours."""
