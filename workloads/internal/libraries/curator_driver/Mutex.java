import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;

/** Curator's lock. It is extended only to see its node, for a fencing token. */
final class Mutex extends InterProcessMutex implements Contender.Recipe {
    private final String name;

    Mutex(Session session, String path) {
        super(session.client(), path);
        name = session.name();
    }

    @Override
    protected byte[] getLockNodeBytes() {
        return name.getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public boolean take(long waitMs) throws Exception {
        // The mutex knows nothing of a loss, and would count this as a reentry.
        while (taken()) {
            release();
        }
        if (waitMs != Contender.FOREVER) {
            return acquire(waitMs, TimeUnit.MILLISECONDS);
        }
        acquire();
        return true;
    }

    @Override
    public void reenter() throws Exception {
        acquire();
    }

    @Override
    public void give() throws Exception {
        release();
    }

    @Override
    public boolean taken() {
        return isOwnedByCurrentThread();
    }

    @Override
    public boolean stands() {
        return taken();
    }

    @Override
    public String node() {
        return getLockPath();
    }
}
