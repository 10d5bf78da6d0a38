"""Looking through candidates, pending work and files. Nothing here is stored.

Start at `candidate_search.CandidateSearch`.
"""
