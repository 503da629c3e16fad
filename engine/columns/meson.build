sources += files(
  'append.c',
  'batch.c',
  'column.c',
  'compare.c',
  'derive.c',
  'key_table.c',
  'numbers.c',
  'selection.c',
  'sort.c',
)
