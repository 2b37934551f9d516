"""What is particular to each language.

`latin` and `non_latin` hold one `Language` for each language, which `text.forms` and `text.dates`
apply. `persian` and `unspaced` hold the rules that fit no table. `text.spelling` says what a
quotation may change.
"""
