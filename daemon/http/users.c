#include "daemon/http/users.h"

#include "engine/base/lock.h"

#include <crypt.h>
#include <errno.h>
#include <glib.h>
#include <sys/random.h>

typedef struct Verified {
    bool is_known;
    uint8_t digest[LOGIN_DIGEST_BYTES];
} Verified;

struct Users {
    const Account *accounts;
    size_t count;
    uint8_t key[LOGIN_DIGEST_BYTES];
    char decoy[CRYPT_GENSALT_OUTPUT_SIZE]; /* What a password is hashed with when there is no hash to match. */
    Mutex mutex;                           /* Guards `verified`. */
    Verified verified[];
};

static void remember(Users *users, const Login *login) {
    LOCK(&users->mutex);
    Verified *verified = &users->verified[login->account - users->accounts];
    verified->is_known = true;
    memcpy(verified->digest, login->digest, sizeof verified->digest);
}

Users *users_new(const Account *accounts, size_t count) {
    Users *users = memory_alloc_zeroed(sizeof *users + count * sizeof(Verified));
    *users = (Users){accounts, count, .mutex = MUTEX_INIT};
    ASSERT(!getentropy(users->key, sizeof users->key));
    ASSERT(crypt_gensalt_rn(NULL, 0, NULL, 0, users->decoy, sizeof users->decoy));
    for (size_t i = 0; i < count; i++) {
        if (accounts[i].password_hash) continue;
        Login login;
        users_make_login(users, accounts[i].user.name, accounts[i].password, &login);
        remember(users, &login);
    }
    return users;
}

void users_release(Users **users) { memory_release(users); }

void users_make_login(const Users *users, const char *name, const char *password, Login *out) {
    out->account = NULL;
    for (size_t i = 0; i < users->count; i++)
        if (!strcmp(users->accounts[i].user.name, name)) out->account = &users->accounts[i];
    if (g_strlcpy(out->password, password, sizeof out->password) > PASSWORD_BYTES_MAX) out->account = NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize digest_bytes = sizeof out->digest;
    g_checksum_update(sum, users->key, sizeof users->key);
    g_checksum_update(sum, (const guchar *)out->password, -1);
    g_checksum_get_digest(sum, out->digest, &digest_bytes);
}

static bool bytes_equal(const void *a, const void *b, size_t size) {
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < size; i++) difference |= ((const uint8_t *)a)[i] ^ ((const uint8_t *)b)[i];
    return !difference;
}

bool login_digests_equal(const uint8_t *a, const uint8_t *b) { return bytes_equal(a, b, LOGIN_DIGEST_BYTES); }

bool users_recognize(Users *users, const Login *login) {
    if (!login->account) return false;
    LOCK(&users->mutex);
    const Verified *verified = &users->verified[login->account - users->accounts];
    return verified->is_known && login_digests_equal(verified->digest, login->digest);
}

static bool append_hash(const char *password, const char *setting, Buffer *out) {
    AUTO(memory) struct crypt_data *scratch = NEW(struct crypt_data);
    const char *hash = crypt_rn(password, setting, scratch, sizeof *scratch);
    if (hash) buffer_append_text(out, hash);
    return hash;
}

bool users_verify(Users *users, const Login *login) {
    if (users_recognize(users, login)) return true;
    const char *wanted = login->account ? login->account->password_hash : NULL;
    AUTO(buffer) Buffer hash = {0};
    TRY(append_hash(login->password, wanted ? wanted : users->decoy, &hash));
    TRY(wanted && hash.size == strlen(wanted) && bytes_equal(hash.data, wanted, hash.size));
    remember(users, login);
    return true;
}

bool password_hash_check(const char *hash, Error *err) {
    AUTO(buffer) Buffer sample = {0};
    /* A hash that was cut short is still a valid setting, but no password gives it. */
    if (hash[0] == '$' && crypt_checksalt(hash) == CRYPT_SALT_OK && append_hash("", hash, &sample) &&
        sample.size == strlen(hash))
        return true;
    error_set(err, ERR_INVALID_CONFIG_PARAMETER, "this is not a whole yescrypt, bcrypt, scrypt or SHA-512 hash");
    return WITH_HINT(err, "make one with `riffle hash-password`");
}

bool password_hash_make(const char *password, Buffer *out, Error *err) {
    if (!password[0] || strlen(password) > PASSWORD_BYTES_MAX)
        return FAIL(err, ERR_BAD_ARGUMENTS, "a password has from 1 to %d bytes", PASSWORD_BYTES_MAX);
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    return (crypt_gensalt_rn(NULL, 0, NULL, 0, setting, sizeof setting) && append_hash(password, setting, out)) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "cannot hash the password: %s", g_strerror(errno));
}
