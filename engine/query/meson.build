sources += files(
  'eval.c',
  'eval_call.c',
  'expr.c',
  'expr_call.c',
  'settings.c',
  'subquery.c',
)
