executable('run_sql', 'run_sql.c', dependencies: riffle_dependency)
