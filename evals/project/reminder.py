"""Print the latest expense, for the weekly reminder."""

from ledger import describe, load

if __name__ == "__main__":
    print("Last expense:", describe(load("expenses.csv")[-1]))
