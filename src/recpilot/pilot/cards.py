"""What a sent page says about each item.

A browser sends every field of a form, however old the page is. Only what the person has touched
since the page was drawn, or since it was last sent, is an answer.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, TypeAlias

from recpilot.service.store import hashed

Doubt: TypeAlias = Literal["incomplete", "rated and unseen", "out of date", "another purpose"]
Edit: TypeAlias = Literal["untouched", "touched", "reverted"]


class Card(NamedTuple):
    """One person's answer on one item. With a doubt it is a draft, which no study or model sees."""

    ratings: dict[str, float] = {}  # by mode
    unseen: bool = False
    doubt: Doubt | None = None


class Reply(NamedTuple):
    item: str
    shown: Card
    sent: Card
    remove: bool = False


class Submission:
    """One sending of one page. `earlier` holds the marks of its last sending, if it had one."""

    def __init__(self, page: str, earlier: Collection[str] | None) -> None:
        self.page = page
        self.earlier = earlier
        self.marks: list[str] = []

    def edit(self, field: object, shown: object, sent: object) -> Edit:
        """A field that is back as it was drawn may have been reset by the browser: "reverted"."""
        self.marks.append(mark := hashed(repr((self.page, field, sent)))[:12])
        if self.earlier is not None and mark in self.earlier:
            return "untouched"
        if sent != shown:
            return "touched"
        return "untouched" if self.earlier is None else "reverted"


def settle(
    submission: Submission,
    reply: Reply,
    saved: Card,
    draft: Card | None,
    modes: Sequence[str],
    *,
    confirms: bool,
    same_purpose: bool,
) -> Card | None:
    """The card after the reply, or None to leave it. `confirms` accepts a draft as it stands."""
    item, shown, sent, remove = reply
    rows = {m: submission.edit((item, m), shown.ratings.get(m), sent.ratings.get(m)) for m in modes}
    tick = submission.edit(item, (shown.unseen, False), (sent.unseen, remove))
    touched = [mode for mode, edit in rows.items() if edit == "touched"]
    current = draft or saved
    if "reverted" in rows.values() and saved.ratings and sent.ratings != current.ratings:
        return Card(saved.ratings, doubt="out of date")
    if not touched and tick != "touched":
        accepted = confirms and same_purpose and submission.earlier is None and shown == draft
        return Card(shown.ratings) if accepted and len(shown.ratings) == len(modes) else None

    deletes = sent.unseen or remove or any(mode not in sent.ratings for mode in touched)
    if deletes and saved.ratings and current.ratings not in (shown.ratings, sent.ratings):
        return Card(saved.ratings, doubt="out of date")
    if remove:
        return Card()
    ratings = {mode: value for mode, value in current.ratings.items() if mode not in touched}
    ratings |= {mode: sent.ratings[mode] for mode in touched if mode in sent.ratings}
    complete = len(ratings) == len(modes)
    if sent.unseen:
        both = touched and complete
        return Card(ratings, doubt="rated and unseen") if both else Card(unseen=True)
    if not ratings:
        return Card(unseen=saved.unseen and tick != "touched")
    if not touched:
        return None
    if not same_purpose:
        return Card(ratings, doubt="another purpose")
    return Card(ratings, doubt=None if complete else "incomplete")
