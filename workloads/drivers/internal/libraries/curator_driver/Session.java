import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.curator.RetryPolicy;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.curator.retry.RetryForever;

/** One CuratorFramework, and what the application learns of its session. */
final class Session {
    /** The first value of each option is its default. */
    private static final Map<String, List<String>> OPTIONS = Map.of(
        "fencing", List.of("off", "on"),
        "node", List.of("trust", "verify"),
        "read-only", List.of("refuse", "accept"),
        "retry", List.of("default", "brief"),
        "watch", List.of("cache", "persistent"));

    /** The retry policy of Curator's guide for getting started. */
    private static final int BASE_SLEEP_MS = 1000;
    private static final int MAX_RETRIES = 3;
    private static final int BRIEF_SLEEP_MS = 200;

    private final Command init;
    private final CuratorFramework client;
    private final Set<String> claims = new HashSet<>();
    private ConnectionState state = ConnectionState.CONNECTED;
    private int warnings;

    Session(Command init) {
        this.init = init;
        init.object("options").forEach(Session::checkOption);
        // TLS and SASL need no code: zkchaos gives every JVM their system properties.
        CuratorFrameworkFactory.Builder builder = CuratorFrameworkFactory.builder();
        if (init.has("digest.user")) {
            String login = init.text("digest.user") + ":" + init.text("digest.password");
            builder.authorization("digest", login.getBytes(StandardCharsets.UTF_8));
        }
        client = builder
            .connectString(init.text("servers"))
            .sessionTimeoutMs((int) init.number("timeout_ms", 0))
            .canBeReadOnly(chose("read-only", "accept"))
            .retryPolicy(retryPolicy())
            .build();
        client.getConnectionStateListenable().addListener((unused, now) -> onState(now));
        client.start();
    }

    private RetryPolicy retryPolicy() {
        if (chose("retry", "brief")) {
            return new RetryForever(BRIEF_SLEEP_MS);
        }
        return new ExponentialBackoffRetry(BASE_SLEEP_MS, MAX_RETRIES);
    }

    private static void checkOption(String name, String value) {
        if (!OPTIONS.containsKey(name)) {
            throw new IllegalArgumentException("unknown option \"" + name + "\": this driver takes "
                + String.join(", ", new TreeSet<>(OPTIONS.keySet())));
        }
        if (!OPTIONS.get(name).contains(value)) {
            throw new IllegalArgumentException(
                "option " + name + " is \"" + value + "\": use " + String.join(" or ", OPTIONS.get(name)));
        }
    }

    CuratorFramework client() {
        return client;
    }

    String name() {
        return init.text("client");
    }

    int holders() {
        return (int) init.number("holders", 1);
    }

    boolean runs(String workload) {
        return workload.equals(init.text("workload"));
    }

    boolean chose(String option, String value) {
        return value.equals(init.text("options." + option));
    }

    /** Counts the times that the connection was suspended or lost. */
    synchronized int warnings() {
        return warnings;
    }

    synchronized boolean claims(String path) {
        return claims.contains(path);
    }

    /** Answers a granted acquire. A warning that came just before it is repeated after it. */
    synchronized void claim(String path, Command acquire, Map<String, ?> result) {
        claims.add(path);
        acquire.answer("ok", result);
        if (!state.isConnected()) {
            lose(path, describeState());
        }
    }

    synchronized void disclaim(String path) {
        claims.remove(path);
    }

    synchronized void lose(String path, String reason) {
        if (claims.remove(path)) {
            Command.emit("lost", Map.of("path", path, "reason", reason));
        }
    }

    private synchronized void onState(ConnectionState now) {
        state = now;
        if (!state.isConnected()) {
            warnings++;
            claims.clear();
            Command.emit("lost", Map.of("reason", describeState()));
        }
    }

    private String describeState() {
        return state.name().toLowerCase(Locale.ROOT);
    }
}
