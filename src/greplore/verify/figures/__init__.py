"""Check an answer's dates, times, amounts and measures, in any spelling."""
