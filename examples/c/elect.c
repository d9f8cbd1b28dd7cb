/* Leads while it owns one ephemeral node, and exits when its session has expired.
 *
 * With the argument "careless" it makes a common mistake: when a create loses its
 * connection and the retry finds the node there, it takes that node for its own. */
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

static sem_t news;

static void watcher(zhandle_t *zk, int type, int state, const char *path, void *context) {
    (void)zk, (void)path, (void)context;
    if (type == ZOO_SESSION_EVENT && state == ZOO_EXPIRED_SESSION_STATE) {
        puts("session expired");
        _exit(1);
    }
    sem_post(&news);
}

static int create(zhandle_t *zk, const char *path) {
    return zoo_create(zk, path, "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, NULL, 0);
}

int main(int argc, char **argv) {
    bool careless = argc > 1 && strcmp(argv[1], "careless") == 0;
    const char *path = getenv("ZK_PATH");
    sem_init(&news, 0, 0);
    zhandle_t *zk = zookeeper_init(getenv("ZK_SERVERS"), watcher, atoi(getenv("ZK_TIMEOUT_MS")), NULL, NULL, 0);
    if (zk == NULL) {
        perror("zookeeper_init");
        return 2;
    }
    for (bool retried = false;;) {
        int made = create(zk, path);
        if (made != ZOK && made != ZNODEEXISTS) {
            retried = true;
            usleep(100 * 1000);
            continue;
        }
        while (sem_trywait(&news) == 0) {
            /* The look below covers what has happened so far. */
        }
        struct Stat stat;
        if (zoo_exists(zk, path, 1, &stat) != ZOK) {
            continue;
        }
        bool leads = stat.ephemeralOwner == zoo_client_id(zk)->client_id || (careless && retried);
        if (leads) {
            puts("leading");
        }
        sem_wait(&news); /* The node has gone, or the connection is in doubt. */
        if (leads) {
            puts("stepped down");
        }
        retried = false;
    }
}
