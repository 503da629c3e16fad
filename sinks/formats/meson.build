sources += files(
  'binary_json.c',
  'cells.c',
  'native.c',
  'output_formats.c',
  'pretty.c',
  'row_binary.c',
  'rows.c',
  'vertical.c',
)
