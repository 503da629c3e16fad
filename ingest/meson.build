sources += files(
  'delimited.c',
  'delimited_header.c',
  'fields.c',
  'header.c',
  'input_formats.c',
  'json_arrays.c',
  'json_decoder.c',
  'json_framing.c',
  'json_objects.c',
  'row_builder.c',
  'single_column.c',
  'slot.c',
  'string_table.c',
)
subdir('kafka')
