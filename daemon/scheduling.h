#pragma once

/* For a thread that answers clients: lets it take a busy core at once, and not after the other thread's turn. Its share
 * of the CPU stays the same. Linux heeds this since 6.12. Calls after a thread's first cost nothing. */
void thread_ask_for_short_turns(void);
