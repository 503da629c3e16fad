sources += files(
  'append.c',
  'batch.c',
  'column.c',
  'compare.c',
  'derive.c',
  'numbers.c',
  'selection.c',
  'sort.c',
)
