/* Who may log in over TCP. Any thread may call. */
#pragma once

#include "engine/session.h"

typedef struct Account {
    User user;
    const char *password_hash; /* As crypt(3) makes it; or NULL, and then `password` is given in the clear. */
    const char *password;
} Account;

enum { LOGIN_DIGEST_BYTES = 32, PASSWORD_BYTES_MAX = 511 /* crypt's limit. */ };

/* What a request presents. */
typedef struct Login {
    const Account *account; /* NULL if no user has that name. */
    char password[PASSWORD_BYTES_MAX + 1];
    uint8_t digest[LOGIN_DIGEST_BYTES]; /* Of the password, under a key that only this process has. */
} Login;

typedef struct Users Users;

Users *users_new(const Account *accounts, size_t count); /* Borrows them. */
void users_release(Users **users);

void users_make_login(const Users *users, const char *name, const char *password, Login *out);
bool login_digests_equal(const uint8_t *a, const uint8_t *b); /* In constant time. */
/* Whether this password has been verified before. Quick. */
bool users_recognize(Users *users, const Login *login);
/* Takes tens of milliseconds unless the password is recognized, whether or not the user exists. */
bool users_verify(Users *users, const Login *login);

/* Refuses what is not a hash, and methods that libcrypt counts as too weak. */
MUST_USE bool password_hash_check(const char *hash, Error *err);
MUST_USE bool password_hash_make(const char *password, Buffer *out, Error *err);
