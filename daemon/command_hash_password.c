#include "daemon/command.h"
#include "daemon/http/users.h"
#include "daemon/streams.h"

#include <stdio.h>
#include <unistd.h>

static bool read_password(Buffer *password, Error *err) {
    if (!isatty(STDIN_FILENO)) {
        AUTO(byte_source) ByteSource *input = stream_stdin();
        TRY(stream_fill(input, PASSWORD_BYTES_MAX + 1, password, err));
        password->size = strcspn(buffer_text(password), "\r\n");
        return true;
    }
    const char *typed = getpass("Password: ");
    buffer_append_text(password, typed ? typed : "");
    return !g_strcmp0(buffer_text(password), getpass("Again: ")) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "the two passwords differ");
}

static bool run_hash_password(Error *err) {
    AUTO(buffer) Buffer password = {0};
    AUTO(buffer) Buffer hash = {0};
    TRY(read_password(&password, err) && password_hash_make(buffer_text(&password), &hash, err));
    printf("%s\n", buffer_text(&hash));
    return true;
}

const Command hash_password_command = {
    .name = "hash-password",
    .summary = "Print a password_hash for the configuration file",
    .details = "It asks for the password on a terminal, and otherwise reads the first line of standard input.\n",
    .options = (const GOptionEntry[]){{0}},
    .run = run_hash_password,
};
