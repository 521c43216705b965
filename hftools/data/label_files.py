"""Labels that come in a file of their own."""

from hftools.data.columns import ID
from hftools.data.examples import Example
from hftools.files.table import Row, Table, as_text, listed, shown


def join_labels(table: Table, posts: list[Example], labels: Table) -> list[Example]:
    """The posts, each with the cells and the row number of its line in the file of labels."""
    declared = [table.options.id_column] if table.options.id_column else []
    own_columns, id_columns = (one.named(declared) or one.named(ID) for one in (table, labels))
    if not id_columns or not own_columns:
        lacking = table if id_columns else labels
        raise lacking.error(
            f"expected an id column to match labels to posts, but the header is {listed(lacking.columns)}. "
            "Name it id, or pass --id_column."
        )
    rows: dict[str, Row] = {}
    for row in labels.rows:
        identifier = as_text(row.values.get(id_columns[0])).strip()
        if rows.setdefault(identifier, row).values != row.values:
            raise labels.error(
                f"the id {shown(identifier)} has other labels in row {rows[identifier].number}.", row.number
            )
    # Some files have two id columns, and a file of labels may use either.
    own_column = max(own_columns, key=lambda name: as_text(posts[0].target.get(name)).strip() in rows)
    joined = []
    for post in posts:
        identifier = as_text(post.target.get(own_column)).strip()
        if identifier not in rows:
            raise table.error(
                f"the id {shown(identifier)} is not in {labels.path}. Every post needs a label.", post.row
            )
        joined.append(post._replace(target=rows[identifier].values, row=rows[identifier].number))
    return joined
