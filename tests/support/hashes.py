from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

QUICK_HASHES = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=8, parallelism=1)])
"""Argon2 at its lowest cost. At the real one, each password takes a quarter of a second."""
