"""What is particular to each language and script.

`latin` and `non_latin` hold one `Language` for each language, and `forms` and `dates` apply them.
`scripts` says how letters fold, and `spelling` what a quotation may change. `persian` and
`unspaced` hold the rules that fit no table.
"""
