sources += files(
  'cells.c',
  'output_formats.c',
  'pretty.c',
  'rows.c',
  'vertical.c',
)
