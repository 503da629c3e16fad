sources += files(
  'calendar.c',
  'decimal.c',
  'escape.c',
  'float_text.cpp',
  'parse_number.c',
  'print.c',
  'spell.c',
  'timezone.c',
  'type.c',
  'type_common.c',
  'type_parse.c',
  'type_state.c',
)
