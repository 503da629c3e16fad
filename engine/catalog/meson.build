sources += files(
  'build.c',
  'catalog.c',
  'change.c',
  'change_definitions.c',
  'change_rows.c',
  'graph.c',
  'relations.c',
  'snapshot.c',
  'stored_commit.c',
  'stored_open.c',
)
