"""What is particular to each language.

`latin` and `non_latin` hold one `Language` for each language, which `text.forms` and `text.dates`
apply. `spelling` says what a quotation may change. `persian` and `unspaced` hold the rules that
fit no table.
"""
