sources += files(
  'dead_letters.c',
  'insert.c',
  'refresh.c',
  'staging.c',
  'view.c',
)
