/* The page at /console. embed.py makes these from the files beside it, when riffle is built. */
#pragma once

extern const char console_page[];
/* A Content-Security-Policy that admits the page's own script and style, by hash, and requests to its own origin. */
extern const char console_policy[];
