# Only in the build that tools/fuzz sets up.
if get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  executable(
    'fuzz', 'fuzz.c', 'fuzz_formats.c', 'fuzz_json.c', 'fuzz_rules.c', 'fuzz_sql.c',
    'fuzz_storage.c', '../unit/json_oracle.c',
    link_args: '-fsanitize=fuzzer',
    dependencies: riffle_dependency,
    build_by_default: false,
  )
endif
