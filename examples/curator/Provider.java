import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;

/**
 * Lists itself as a provider of a service, in a namespace, and prints who is listed.
 *
 * <p>With the argument "careless" it makes its node once, and so is gone for good with its first session.
 */
public final class Provider {
    private static final int RETRY_MS = 100;

    private Provider() { }

    public static void main(String[] args) throws Exception {
        String service = System.getenv("ZK_PATH");
        String self = ZKPaths.makePath(service, System.getenv("ZK_CLIENT"));
        int timeout = Integer.parseInt(System.getenv("ZK_TIMEOUT_MS"));
        CuratorFramework zk = CuratorFrameworkFactory.builder().connectString(System.getenv("ZK_SERVERS"))
            .namespace("shop").sessionTimeoutMs(timeout).connectionTimeoutMs(timeout)
            .retryPolicy(new RetryForever(RETRY_MS)).ensembleTracker(false).build();
        zk.start();

        if (args.length > 0 && "careless".equals(args[0])) {
            zk.create().creatingParentsIfNeeded().withMode(CreateMode.EPHEMERAL).forPath(self);
        } else {
            new PersistentNode(zk, CreateMode.EPHEMERAL, false, self, new byte[0]).start();
        }

        CuratorCache cache = CuratorCache.build(zk, service);
        cache.listenable().addListener((type, before, after) -> System.out.println("providers: " + cache.stream()
            .filter(node -> !node.getPath().equals(service))
            .map(node -> ZKPaths.getNodeFromPath(node.getPath()))
            .collect(Collectors.joining(","))));
        cache.start();
        new CountDownLatch(1).await();
    }
}
