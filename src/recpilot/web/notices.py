"""What a page can say about the form that led to it.

Every form ends in a redirect, even a faulty one: Back cannot return to the answer to a POST.
"""

from typing import NamedTuple

from recpilot.pilot.study import LONGEST_PURPOSE


class Notice(NamedTuple):
    status: int
    text: str


NOTICES = {
    "consent": Notice(422, "Tick the box if you agree to take part."),
    "purpose": Notice(422, f"Name it in 1 to {LONGEST_PURPOSE} characters."),
    "fixed": Notice(409, "Your purpose stays as it was, because you have rated items for it."),
    "sure": Notice(422, "Tick the box to delete your data."),
    "password": Notice(403, "That is not the password."),
    "planned": Notice(422, "The planned number must be a whole number from 1 to 999,999."),
    "both": Notice(
        422, "Please answer both questions for each list. One answer alone is not saved."
    ),
    "token": Notice(403, "That form is out of date, or cookies are off. Load it again."),
    "person": Notice(
        403,
        "Nothing was changed: that page belongs to someone who is not signed in here. "
        "If it is yours, open your private link and try again.",
    ),
    "changed": Notice(422, "Nothing was saved: the study has changed since that page was loaded."),
    "closed": Notice(409, "Nothing was saved: the study has closed."),
    "saved": Notice(200, "Saved."),
    "replaced": Notice(200, "Your new answers have replaced your earlier ones."),
}
