"""Prints every table of a vault. The key comes on standard input; with none, plain SQLite is tried."""

import sqlite3
import sys

import sqlcipher3

key = sys.stdin.read().strip()
database = (sqlcipher3 if key else sqlite3).connect(sys.argv[1])
if key:
    database.execute(f"PRAGMA key = \"x'{key}'\"")
for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
    print(table, database.execute(f'SELECT * FROM "{table}"').fetchall())
