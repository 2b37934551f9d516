"""Check an answer's quotations, citations, code and figures against the sources."""

from greplore.verify.answer import check_answer, check_quotations
from greplore.verify.check import check_in_document, is_quoted_from
from greplore.verify.citations import Citation, resolve_path
from greplore.verify.quotations import Quotation, find_citations, find_quotations
from greplore.verify.result import Claim, Quote, Verification
from greplore.verify.rule import CITATION_RULE, CITATION_RULE_MARK, with_citation_rule

__all__ = [
    "CITATION_RULE",
    "CITATION_RULE_MARK",
    "Citation",
    "Claim",
    "Quotation",
    "Quote",
    "Verification",
    "check_answer",
    "check_in_document",
    "check_quotations",
    "find_citations",
    "find_quotations",
    "is_quoted_from",
    "resolve_path",
    "with_citation_rule",
]
