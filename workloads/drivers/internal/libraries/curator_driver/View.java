import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.cache.NodeCache;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** What a subscriber believes of a key, a service or an election. */
final class View {
    private static final int RETRY_MS = 100;

    private final Session session;
    private final CuratorFramework client;
    private final String path;
    private final Semaphore changes = new Semaphore(0);
    private final CountDownLatch firstShown = new CountDownLatch(1);
    private volatile FutureTask<Map<String, ?>> reading;

    View(Session session, String path) {
        this.session = session;
        this.client = session.client();
        this.path = path;
    }

    void watch(Command command) throws Exception {
        if (firstShown.getCount() > 0) {
            Callable<Map<String, ?>> reader = subscribe();
            client.getConnectionStateListenable().addListener((source, state) -> abandonReadIfLost(state));
            new Thread(() -> follow(reader)).start();
            firstShown.await();
        }
        command.succeed();
    }

    /** Has each change reported, the first state included, and returns the way to read the view. */
    private Callable<Map<String, ?>> subscribe() throws Exception {
        if (session.chose("watch", "persistent")) {
            Watcher watcher = event -> {
                if (event.getType() != Watcher.Event.EventType.None) {
                    changes.release();
                }
            };
            client.watchers().add().withMode(AddWatchMode.PERSISTENT).usingWatcher(watcher).forPath(path);
            changes.release();
            return this::askServer;
        }
        if (session.runs("config")) {
            return cacheNode();
        }
        CuratorCache cache = CuratorCache.build(client, path);
        cache.listenable().addListener(CuratorCacheListener.builder()
            .forAll((type, before, after) -> changes.release()).afterInitialized().build());
        cache.listenable().addListener(CuratorCacheListener.builder().forInitialized(changes::release).build());
        cache.start();
        if (session.runs("registry")) {
            return () -> Map.of("members", cache.stream().map(ChildData::getPath).filter(node -> !node.equals(path))
                .map(ZKPaths::getNodeFromPath).sorted().collect(Collectors.toList()));
        }
        // A cache fills node by node, so its first candidate need not be the first. LeaderLatch.getLeader asks too.
        return this::askServer;
    }

    @SuppressWarnings("deprecation")
    private Callable<Map<String, ?>> cacheNode() throws Exception {
        NodeCache cache = new NodeCache(client, path);
        cache.getListenable().addListener(changes::release);
        cache.start();
        return () -> {
            ChildData node = cache.getCurrentData();
            return Map.of("value", node == null ? "" : Store.text(node.getData()));
        };
    }

    /** Reads past Curator's retry policy, which would sleep on for seconds after the connection is back. */
    private Map<String, ?> askServer() throws Exception {
        ZooKeeper handle = client.getZookeeperClient().getZooKeeper();
        if (session.runs("config")) {
            return Map.of("value", Store.text(handle.getData(path, false, null)));
        }
        while (true) {
            List<String> children = handle.getChildren(path, false);
            if (session.runs("registry")) {
                return Map.of("members", children.stream().sorted().collect(Collectors.toList()));
            }
            if (children.isEmpty()) {
                return Map.of("value", "");
            }
            String first = Collections.min(children, Comparator.comparing(ZKPaths::extractSequentialSuffix));
            try {
                Stat stat = new Stat();
                byte[] name = handle.getData(ZKPaths.makePath(path, first), false, stat);
                return Map.of("value", Store.text(name), "token", Long.toString(stat.getCzxid()));
            } catch (KeeperException.NoNodeException expected) {
                // It has just resigned.
            }
        }
    }

    private void follow(Callable<Map<String, ?>> reader) {
        Map<String, ?> shown = null;
        while (true) {
            changes.acquireUninterruptibly();
            changes.drainPermits();
            Map<String, ?> view = read(reader);
            if (!view.equals(shown)) {
                String cause = shown == null ? "initial" : "watch";
                Command.emit("view", Command.with(Command.with(view, "path", path), "cause", cause));
                shown = view;
                firstShown.countDown();
            }
        }
    }

    /** A read on a lost session's handle would wait out that handle's sleep, though the next one is connected. */
    private void abandonReadIfLost(ConnectionState state) {
        if (state == ConnectionState.LOST && reading != null) {
            reading.cancel(true);
        }
    }

    private Map<String, ?> read(Callable<Map<String, ?>> reader) {
        while (true) {
            reading = new FutureTask<>(reader);
            reading.run();
            // The interrupt of an abandoned read must not reach the next one.
            Thread.interrupted();
            try {
                return reading.get();
            } catch (Exception e) {
                System.err.println("reading " + path + " again after " + e);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RETRY_MS));
            }
        }
    }
}
