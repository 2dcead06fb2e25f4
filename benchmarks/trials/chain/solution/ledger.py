from books import money


class Ledger:
    def __init__(self):
        self.currencies, self.balances = {}, {}

    def open(self, name, currency):
        money.decimals(currency)
        if name in self.balances:
            raise ValueError(name)
        self.currencies[name], self.balances[name] = currency, 0

    def currency(self, name):
        if name not in self.currencies:
            raise ValueError(name)
        return self.currencies[name]

    def post_all(self, rows):
        balances = dict(self.balances)
        for name, text in rows:
            amount = money.parse(text, self.currency(name))
            balances[name] += amount
        if any(balance < 0 for balance in balances.values()):
            raise ValueError("overdrawn")
        self.balances = balances

    def post(self, name, text):
        self.post_all([(name, text)])

    def balance(self, name):
        currency = self.currency(name)
        return money.show(self.balances[name], currency)

    def transfer(self, source, target, text):
        currency = self.currency(source)
        if currency != self.currency(target) or money.parse(text, currency) <= 0:
            raise ValueError(text)
        self.post_all([(source, f"-{text}"), (target, text)])
