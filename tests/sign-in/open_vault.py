"""Runs SQL statements on a vault without Lanyard, and prints the last one's rows as JSON.

The key comes on standard input; with none, plain SQLite is tried. It ends as a killed program would, so
what it wrote stays in the write-ahead log unless a statement checkpoints that.
"""

import json
import os
import sqlite3
import sys

import sqlcipher3

path, *statements = sys.argv[1:]
key = sys.stdin.read().strip()
database = (sqlcipher3 if key else sqlite3).connect(path, isolation_level=None)
if key:
    database.execute(f"PRAGMA key = \"x'{key}'\"")
results = [database.execute(statement).fetchall() for statement in statements]
print(json.dumps(results[-1]), flush=True)
os._exit(0)
