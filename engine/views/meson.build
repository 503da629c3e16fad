sources += files(
  'continuous.c',
  'continuous_plan.c',
  'dead_letters.c',
  'exact_sum.c',
  'follower.c',
  'insert.c',
  'multiset.c',
  'refresh.c',
  'replay.c',
  'retractable.c',
  'staging.c',
  'view.c',
)
