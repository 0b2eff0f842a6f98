/* How many threads this process may use. */
#ifndef LINKSMOOTH_THREADS_H
#define LINKSMOOTH_THREADS_H

/* Notes the process that loaded the library. */
void threads_init(void);

/* `wanted`, or for 0 the available cores up to eight. Always 1 in a forked
 * child, where OpenMP would wait for threads that the fork left behind. */
int thread_count(int wanted);

#endif
