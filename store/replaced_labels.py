"""The labels whose place an answer of a later round has taken."""

from sciread.store.connection import Store


def ids(store: Store) -> set[str]:
    """The ids of the entries that count in their round, and no longer stand."""
    last = store.value("SELECT max(round) FROM label_log WHERE round > 1")
    sql = (
        "SELECT id, position FROM label_log AS entry WHERE position > :after AND +round < :last"
        " AND NOT EXISTS (SELECT 1 FROM labels WHERE labels.position = entry.position)"
        " AND EXISTS (SELECT 1 FROM round_labels WHERE round_labels.position = entry.position) ORDER BY position"
    )
    return {row[0] for row in store.pages(sql, {"last": last}, size=5000)} if last else set()
