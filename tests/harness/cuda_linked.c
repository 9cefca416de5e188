/* A program that is linked with the test-only libcuda. It launches `a` once and forks. Both processes launch
 * it 20,000 times in each of four threads, and end with _exit. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define LAUNCHES 20000

int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *stream, void **arguments, void **extra);

static void *launch_many(void *function)
{
    for (int i = 0; i < LAUNCHES; i++)
        cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    return NULL;
}

int main(void)
{
    void *function;
    cuModuleGetFunction(&function, NULL, "a");
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    fork();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, launch_many, function);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    _exit(0);
}
