import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;

/** Runs Curator's lock, election and cache recipes against the servers named in its argument. */
public final class CuratorRecipes {
    private static final int PATIENCE_SECONDS = 60;
    private static final int PAUSE_MS = 10;

    private CuratorRecipes() {
    }

    /** Prints each recipe's name once it has worked. */
    public static void main(String[] args) throws Exception {
        try (CuratorFramework one = connect(args[0]); CuratorFramework other = connect(args[0])) {
            lock(one, other);
            election(one, other);
            cache(one, other);
        }
    }

    private static CuratorFramework connect(String servers) {
        CuratorFramework client = CuratorFrameworkFactory.newClient(servers, new RetryNTimes(1, PAUSE_MS));
        client.start();
        return client;
    }

    private static void require(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError(what);
        }
    }

    private static void eventually(Callable<Boolean> holds) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!holds.call()) {
            require(System.nanoTime() < deadline, "gave up waiting");
            Thread.sleep(PAUSE_MS);
        }
    }

    private static void lock(CuratorFramework one, CuratorFramework other) throws Exception {
        InterProcessMutex held = new InterProcessMutex(one, "/lock");
        InterProcessMutex wanted = new InterProcessMutex(other, "/lock");
        held.acquire();
        require(!wanted.acquire(PAUSE_MS, TimeUnit.MILLISECONDS), "two hold the lock");
        held.release();
        require(wanted.acquire(PATIENCE_SECONDS, TimeUnit.SECONDS), "the lock was not passed on");
        wanted.release();
        eventually(() -> other.checkExists().forPath("/lock") == null);
        System.out.println("lock");
    }

    private static void election(CuratorFramework one, CuratorFramework other) throws Exception {
        LeaderLatch first = new LeaderLatch(one, "/election", "first");
        first.start();
        eventually(first::hasLeadership);
        try (LeaderLatch second = new LeaderLatch(other, "/election", "second")) {
            second.start();
            eventually(() -> second.getParticipants().size() == 2);
            require(!second.hasLeadership(), "two lead");
            first.close();
            eventually(second::hasLeadership);
        }
        System.out.println("election");
    }

    private static void cache(CuratorFramework reader, CuratorFramework writer) throws Exception {
        try (CuratorCache cache = CuratorCache.build(reader, "/cache")) {
            cache.start();
            writer.create().creatingParentsIfNeeded().forPath("/cache/a/b", new byte[] {1});
            eventually(() -> cache.get("/cache/a/b").isPresent());
            writer.setData().forPath("/cache/a/b", new byte[] {2});
            eventually(() -> cache.get("/cache/a/b").get().getData()[0] == 2);
            writer.delete().deletingChildrenIfNeeded().forPath("/cache");
            eventually(() -> cache.size() == 0);
        }
        System.out.println("cache");
    }
}
