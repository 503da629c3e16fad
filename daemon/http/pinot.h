/* POST /query/sql, as a Pinot broker answers it. The SQL is riffle's own. docs/upserts.md describes the rest. */
#pragma once

#include "daemon/http/statement.h"

#define PINOT_PATH "/query/sql"

/* Like http_statement_run. */
void pinot_statement_run(HttpStatement *statement, StatementHost *host);
