"""The rating study: participants, what they are shown, and what the organiser learns."""
