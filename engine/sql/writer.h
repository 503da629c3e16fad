/* What the parts of the formatter share. */
#pragma once

#include "engine/sql/format.h"

typedef struct Writer {
    Buffer *out;
    FormatFlags flags;
    unsigned indent;
    bool naming; /* Writing a column's name: calls in place of operators, aliases in place of what they name. */
} Writer;

static inline void write_text(Writer *w, const char *text) { buffer_append_text(w->out, text); }
/* A new, indented line; or `instead` if everything goes on one line. */
void write_break(Writer *w, const char *instead);

void write_expr(Writer *w, const AstExpr *expr);    /* Where an alias may follow. */
void write_operand(Writer *w, const AstExpr *expr); /* Where none may: one goes in parentheses. */
void write_exprs(Writer *w, const AstExprList *list);
void write_settings(Writer *w, const AstSettings *settings);
void write_setting_value(Writer *w, const AstSetting *setting);
void write_window(Writer *w, const AstWindow *window); /* With its parentheses. */
void write_query(Writer *w, const AstQuery *query);
void write_subquery(Writer *w, const AstQuery *query); /* With its parentheses. */
