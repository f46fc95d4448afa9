"""From figures to verdicts by tables of checks, and from verdicts to advice."""
